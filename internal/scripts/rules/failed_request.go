package rules

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a request that prints something as it fails, so that its fallback is not the whole value.

// checkFailedRequest is part of polluted-value, and judges `request || fallback`.
func checkFailedRequest(p *Pass, or *shell.Stmt) {
	request, fallback := sides(or)
	if !request.Is("curl", "gh") || !fallback.Is("echo", "true", ":") || len(fallback.Args) > 1 || request.Output() != "" {
		return
	}
	a, text := assignmentOf(or), ""
	if len(fallback.Args) > 0 {
		text = fallback.Args[0].Text
	}
	if a == nil {
		return
	}
	test := firstUse(a.Stmt, func(use *shell.Stmt) bool { return use.IsTest() && (request.Name == "gh" || comparesWith(use, text)) })
	switch {
	case test == nil:
	case request.Name == "curl" && request.Has("%{http_code}") && text == "000":
		p.report(siteOf(or), "with no answer, curl prints 000 and the fallback runs too, so line %d never finds 000", test.Line).
			low(Sometimes).Fix = "Write `|| true`, since curl has already printed 000."
	case request.Name == "gh" && request.Has("api") && !request.Has("--silent") && !mergesErrors(request) && !checksShape(whole(test)) &&
		(text == "" && expectsEmpty(test, a.Name) || text != "" && comparesWith(test, text)):
		p.report(siteOf(or), "gh api prints the server's error as its output, so after a refusal line %d takes that for an answer", test.Line).
			low(Mostly).Fix = "Give the default outside the substitution: `value=$(gh api ...) || value=default`."
	}
}

func checksShape(test *shell.Stmt) bool {
	return containsAny(test.Source(test.Stmt), "=~", "*", "${#", "grep ", "jq ")
}

// comparesWith reports whether a test or a case asks if a value is exactly a text.
func comparesWith(test *shell.Stmt, text string) bool {
	compared := examined(test)
	if choice, ok := test.Cmd.(*syntax.CaseClause); ok {
		for _, arm := range head(choice.Items) {
			compared = append(compared, shell.NewWord(arm.Patterns[0]))
		}
	}
	return slices.ContainsFunc(compared, func(w shell.Word) bool { return w.Text == text }) && !containsAny(test.Source(test.Stmt), " -eq ", " -ne ", " -gt ")
}

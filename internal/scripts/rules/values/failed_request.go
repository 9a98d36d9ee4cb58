package values

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a request that prints something as it fails, so that its fallback is not the whole value.

// checkFailedRequest is part of polluted-value, and judges `request || fallback`.
func checkFailedRequest(p *rule.Pass, or *shell.Stmt) {
	request, fallback := facts.Sides(or)
	if !request.Is("curl", "gh") || !fallback.Is("echo", "true", ":") || len(fallback.Args) > 1 || request.Output() != "" {
		return
	}
	a, text := facts.AssignmentOf(or), ""
	if len(fallback.Args) > 0 {
		text = fallback.Args[0].Text
	}
	if a == nil {
		return
	}
	test := facts.FirstUse(a.Stmt, func(use *shell.Stmt) bool { return use.IsTest() && (request.Name == "gh" || comparesWith(use, text)) })
	switch {
	case test == nil:
	case request.Name == "curl" && request.Has("%{http_code}") && text == "000":
		p.Report(rule.SiteOf(or), "with no answer, curl prints 000 and the fallback runs too, so line %d never finds 000", test.Line).
			Mild().Fix = "Write `|| true`, since curl has already printed 000."
	case request.Name == "gh" && request.Has("api") && !request.Has("--silent") && !facts.MergesErrors(request) && !checksShape(facts.Whole(test)) &&
		(text == "" && facts.ExpectsEmpty(test, a.Name) || text != "" && comparesWith(test, text)):
		p.Report(rule.SiteOf(or), "gh api prints the server's error as its output, so after a refusal line %d takes that for an answer", test.Line).
			Mild().Fix = "Give the default outside the substitution: `value=$(gh api ...) || value=default`."
	}
}

func checksShape(test *shell.Stmt) bool {
	return facts.ContainsAny(test.Source(test.Stmt), "=~", "*", "${#", "grep ", "jq ")
}

// comparesWith reports whether a test or a case asks if a value is exactly a text.
func comparesWith(test *shell.Stmt, text string) bool {
	compared := facts.Examined(test)
	if choice, ok := test.Cmd.(*syntax.CaseClause); ok {
		for _, arm := range facts.Head(choice.Items) {
			compared = append(compared, shell.NewWord(arm.Patterns[0]))
		}
	}
	return slices.ContainsFunc(compared, func(w shell.Word) bool { return w.Text == text }) && !facts.ContainsAny(test.Source(test.Stmt), " -eq ", " -ne ", " -gt ")
}

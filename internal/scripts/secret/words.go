package secret

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file judges each word of a statement by its place.

// trust is how much a place may show.
type trust int

const (
	nothing    trust = iota
	options          // the name of an option
	paths            // also a plain path, or a small number
	plainWords       // also any plain word
)

// harmless lists the programs that the rules are about, and that take no secret as a plain word.
var harmless = strings.Fields(`git rm rmdir unlink mv cp ln mkdir mktemp touch chmod find ls cat cd pushd source . kill pkill killall pgrep
	pidof ps lsof fuser wait sleep trap set shift exit return read local test [ grep head tail wc cut tee stat date seq dirname`)

// editsOf returns what is to be masked in a statement's own words. Those of the statements inside it are not its own.
func editsOf(st *shell.Stmt) (edits []edit) {
	var words []*syntax.Word
	places := map[*syntax.Word]trust{}
	hinted := false
	syntax.Walk(st.Stmt, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			return n == st.Stmt
		case *syntax.Word:
			words = append(words, n)
			if place, judged := places[n]; !judged || place != nothing {
				hinted = hinted || shapes().hint.MatchString(shell.NewWord(n).Text)
			}
		case *syntax.CallExpr:
			judgeArguments(st, n.Args, places)
		case *syntax.Assign:
			places[n.Value] = paths
			hinted = hinted || n.Name != nil && shapes().hint.MatchString(n.Name.Value)
		case *syntax.ArrayElem:
			places[n.Value] = paths
		case *syntax.ParamExp:
			if n.Exp != nil {
				places[n.Exp.Word] = paths
			}
			if n.Repl != nil {
				places[n.Repl.Orig], places[n.Repl.With] = paths, paths
			}
		case *syntax.Redirect:
			places[n.Hdoc] = nothing
			if n.Op == syntax.WordHdoc {
				places[n.Word] = nothing
			}
		}
		return true
	})
	for _, w := range words {
		place, judged := places[w]
		if !judged {
			place = plainWords
		}
		if hinted && !namesProgram(st, w) {
			place = min(place, options)
		}
		if code, ok := trapCode(st, w); ok {
			edits = append(edits, code)
		} else if !shows(place, shell.NewWord(w).Text) {
			edits = append(edits, maskParts(w.Parts, place >= options)...)
		}
	}
	return edits
}

func namesProgram(st *shell.Stmt, w *syntax.Word) bool {
	call, ok := st.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && (w == call.Args[0] || path.Base(w.Lit()) == st.Does().Name)
}

func judgeArguments(st *shell.Stmt, args []*syntax.Word, places map[*syntax.Word]trust) {
	program := st.Does().Name
	open, before := slices.Contains(harmless, program), ""
	for _, w := range args {
		text := shell.NewWord(w).Text
		if slices.Contains([]string{"-exec", "-execdir", "-ok"}, before) {
			open = slices.Contains(harmless, text)
		}
		// What tmux types or starts is a command line too, so it shows only its subcommand and its targets.
		ofTmux := program == "tmux" && (before == "tmux" || slices.Contains([]string{"-t", "-s", "-L", "-S"}, before))
		// MySQL and its like take a password right after -p, also when git or xargs runs them.
		joined := strings.HasPrefix(text, "-p") && program != "find"
		if places[w] = paths; namesProgram(st, w) || ofTmux || open && !joined {
			places[w] = plainWords
		}
		if before == "-L" || before == "-S" {
			text = program
		}
		before = text
	}
}

func shows(place trust, word string) bool {
	text := literal(word)
	isPath := strings.HasPrefix(strings.TrimLeft(text, ".~"), "/")
	isNumber := len(text) <= len("999") && strings.Trim(text, "0123456789") == ""
	switch {
	case place == nothing:
		return false
	case shapes().option.FindString(word) == word, len(runsOf(text)) == 0 && len(text) <= len(`"/*"`):
		return true
	case !plain(word):
		return false
	}
	return place == plainWords || place == paths && (isPath || isNumber)
}

// maskParts masks the literal text of a word. With keepOption it leaves the name of an option that the word starts with.
func maskParts(parts []syntax.WordPart, keepOption bool) (edits []edit) {
	for i, part := range parts {
		e := edit{int(part.Pos().Offset()), int(part.End().Offset()), Mask}
		switch n := part.(type) {
		case *syntax.DblQuoted:
			edits = append(edits, maskParts(n.Parts, false)...)
		case *syntax.SglQuoted, *syntax.ExtGlob:
			edits = append(edits, e)
		case *syntax.Lit:
			if keepOption && i == 0 {
				e.from += len(shapes().option.FindString(n.Value))
			}
			edits = append(edits, e)
		}
	}
	return edits
}

// trapCode reads a trap's quoted action as the code that it is, if it has one line.
func trapCode(st *shell.Stmt, w *syntax.Word) (edit, bool) {
	text := st.Source(w)
	if st.Name != "trap" || len(w.Parts) != 1 || len(text) <= len(`''`) || !strings.ContainsAny(text[:1], `'"`) || strings.ContainsAny(text, "\r\n") {
		return edit{}, false
	}
	code, _ := shell.Parse("", []byte(text[1:len(text)-1])) // What does not parse is masked whole.
	return edit{int(w.Pos().Offset()) + 1, int(w.End().Offset()) - 1, strings.Join(Lines(code), "")}, true
}

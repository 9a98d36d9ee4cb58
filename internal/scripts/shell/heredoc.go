package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Content is what a heredoc holds.
type Content int

// The contents.
const (
	Prose      Content = iota // printed for a person
	Data                      // written to a file or fed to a program
	ShellCode                 // run by a shell, or saved as a script
	PythonCode                // the same for Python
)

// maxEmbedding is how many heredocs deep shell is still read as code.
const maxEmbedding = 3

// Heredoc is the body of a "<<".
type Heredoc struct {
	Stmt    *Stmt
	Content Content
	Body    Word
	// Line is the first line of the body in the file, and Lines its text.
	Line  int
	Lines []string
	// Expands is set when the outer shell fills in variables.
	Expands bool
}

func (s *Script) readEmbedded(st *Stmt) {
	if code, ok := st.InlinePython(); ok {
		s.File.addPython(st, st.LineOf(code.node.Pos()), code.Text)
	}
	for _, r := range st.Redirs {
		if r.Hdoc == nil || len(r.Hdoc.Parts) == 0 {
			continue
		}
		h := &Heredoc{
			Stmt: st, Body: NewWord(r.Hdoc), Line: st.LineOf(r.Hdoc.Pos()),
			Expands: !strings.ContainsAny(st.Source(r.Word), `'"\`),
		}
		h.Lines = bodyLines(st.piece.text[min(int(r.Hdoc.Pos().Offset()), len(st.piece.text)):], r)
		text := strings.Join(h.Lines, "\n") + "\n"
		if h.Expands {
			text = strings.NewReplacer(`\$`, `$`, "\\`", "`", `\\`, `\`).Replace(text)
		}
		h.Content = classify(st, strings.ToUpper(delimiter(r)), text)
		s.Heredocs = append(s.Heredocs, h)
		switch {
		case h.Content == PythonCode:
			s.File.addPython(st, h.Line, text)
		case h.Content == ShellCode && s.embedding() < maxEmbedding:
			// A template need not parse until it is filled in, so a failure is no error.
			inner := newScript(s.File, h)
			_ = inner.add(piece{text: text, line: h.Line})
			inner.finish()
		}
	}
}

func (s *Script) embedding() int {
	if s.Within == nil {
		return 0
	}
	return 1 + s.Within.Stmt.Script.embedding()
}

func delimiter(r *syntax.Redirect) string { return strings.ReplaceAll(NewWord(r.Word).Text, `\`, "") }

func bodyLines(rest string, r *syntax.Redirect) []string {
	var lines []string
	end := delimiter(r)
	last := int(r.Hdoc.End().Line()) - int(r.Hdoc.Pos().Line())
	for line := range strings.SplitSeq(rest, "\n") {
		if r.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		if line == end || len(lines) > last {
			break
		}
		lines = append(lines, line)
	}
	return lines
}

func classify(st *Stmt, delim, text string) Content {
	text = strings.TrimLeft(text, " \t\n")
	interpreter, _ := Interpreter(text)
	saved := st.Output()
	copies := st.Is("cat", "tee", "read", ":", "true", "echo")
	readers := st.Pipeline().Tree()
	switch {
	case st.Is(":", "true"):
		return Prose
	case isPython(interpreter), strings.HasSuffix(saved, ".py"), slices.ContainsFunc(readers, runsPython):
		return PythonCode
	case IsShell(interpreter), strings.HasSuffix(saved, ".sh"), slices.ContainsFunc(readers, runsShell):
		return ShellCode
	case st.Name == "cat" && saved == "" && st.Role != Subst && st.Pipeline() == st:
		return Prose
	case strings.HasPrefix(delim, "PY"), strings.HasSuffix(delim, "PY") && delim != "COPY", strings.HasSuffix(delim, "PYTHON"),
		!copies && !isPython(st.Name) && (strings.HasPrefix(text, "import ") || strings.HasPrefix(text, "from ")):
		return PythonCode
	}
	return Data
}

// Output returns the file that the statement saves its output to, or "".
func (s *Stmt) Output() string {
	for _, r := range s.Redirs {
		if (r.Op == syntax.RdrOut || r.Op == syntax.AppOut || r.Op == syntax.RdrClob) && (r.N == nil || r.N.Value == "1") {
			return NewWord(r.Word).Text
		}
	}
	if files := s.Operands(); s.Name == "tee" && len(files) > 0 {
		return files[0].Text
	}
	return ""
}

// isPython knows "python3.12", and variables such as $PYTHON and $PY_BIN.
func isPython(name string) bool {
	name = strings.ToLower(name)
	if strings.HasPrefix(name, "${") {
		return strings.Contains(name, "python") || name == "${py}" || strings.HasPrefix(name, "${py_")
	}
	return strings.TrimRight(name, "0123456789.") == "python"
}

// pythonArgs returns the arguments of the Python that the statement runs, even through "uv run" or "docker exec".
func (s *Stmt) pythonArgs() ([]Word, bool) {
	if isPython(s.Name) {
		return s.Args, true
	}
	if s.Is("uv", "poetry", "pipenv", "docker", "podman", "kubectl", "ssh", "flock") {
		if i := slices.IndexFunc(s.Args, func(w Word) bool { return isPython(w.Text) }); i >= 0 {
			return s.Args[i+1:], true
		}
	}
	return nil, false
}

// InlinePython returns the program of a "python -c".
func (s *Stmt) InlinePython() (Word, bool) {
	args, _ := s.pythonArgs()
	for i, w := range args {
		if w.Text == "-c" && i+1 < len(args) {
			return args[i+1], true
		}
		if !strings.HasPrefix(w.Text, "-") {
			break
		}
	}
	return Word{}, false
}

func runsPython(s *Stmt) bool {
	args, ok := s.pythonArgs()
	return ok && programOnStdin(args)
}

func runsShell(s *Stmt) bool {
	if IsShell(s.Name) {
		return programOnStdin(s.Args)
	}
	i := slices.IndexFunc(s.Args, func(w Word) bool { return IsShell(strings.TrimPrefix(w.Text, "/bin/")) })
	return i >= 0 && s.Is("ssh", "chroot", "docker", "podman", "kubectl") && programOnStdin(s.Args[i+1:])
}

func programOnStdin(args []Word) bool {
	for _, w := range args {
		if w.Text == "-" || w.Text == "-s" || w.Text == "/dev/stdin" {
			return true
		}
		if !strings.HasPrefix(w.Text, "-") {
			return false
		}
	}
	return true
}

package claim

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/owner/marker"
)

// random stands, in a path, for a character that mktemp picks.
const random = "\x01"

// maxScript and maxSteps bound the work on a command, which the agent waits for.
const (
	maxScript = 64 << 10
	maxSteps  = 1000
)

// made is a directory that a command says it makes.
type made struct {
	path string
	by   marker.Tool
}

// script follows a command as far as its text alone tells what it does. It passes over
// all that runs only on a condition, and over each word whose value is not plain to see.
type script struct {
	// variables has PWD too. One whose value is not known is absent.
	variables map[string]string
	*findings
}

type findings struct {
	made []made
	// removes says that the command may have taken away what it made.
	removes bool
	steps   int
}

// madeBy returns the directories that a command names as those that it makes.
func madeBy(command, dir string) []made {
	if len(command) > maxScript {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	s := script{map[string]string{"TMPDIR": os.Getenv("TMPDIR")}, new(findings)}
	s.set("HOME", os.Getenv("HOME"), os.Getenv("HOME") != "")
	s.set("PWD", dir, filepath.IsAbs(dir))
	for node := range syntax.Preorder(file) {
		if word, ok := node.(*syntax.Word); ok && slices.Contains([]string{"rm", "rmdir", "mv", "trap"}, word.Lit()) {
			s.removes = true
		}
	}
	s.run(file.Stmts...)
	// With its own gone, the only one of that pattern would be someone else's.
	return slices.DeleteFunc(s.made, func(m made) bool { return s.removes && strings.Contains(m.path, random) })
}

func (s script) set(name, value string, known bool) {
	if known {
		s.variables[name] = value
	} else {
		delete(s.variables, name)
	}
}

func (s script) subshell() script { return script{maps.Clone(s.variables), s.findings} }

func (s script) run(statements ...*syntax.Stmt) {
	for _, st := range statements {
		s.steps++
		switch {
		case s.steps > maxSteps:
			return
		case !st.Background && st.Cmd != nil:
			s.command(st.Cmd)
		}
	}
}

func (s script) command(cmd syntax.Command) {
	switch c := cmd.(type) {
	case *syntax.CallExpr:
		s.call(c)
	case *syntax.DeclClause:
		s.assign(c.Args)
	case *syntax.Block:
		s.run(c.Stmts...)
	case *syntax.Subshell:
		s.subshell().run(c.Stmts...)
	case *syntax.ForClause:
		s.loop(c)
	case *syntax.BinaryCmd:
		s.binary(c)
	default:
		s.forget(cmd)
	}
}

func (s script) binary(c *syntax.BinaryCmd) {
	switch c.Op {
	case syntax.AndStmt:
		s.run(c.X, c.Y)
	case syntax.OrStmt:
		s.run(c.X)
		s.forget(c.Y)
	default:
		s.subshell().run(c.X)
	}
}

func (s script) loop(c *syntax.ForClause) {
	over, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		s.forget(c)
		return
	}
	for _, item := range over.Items {
		value, known := s.word(item)
		s.set(over.Name.Value, value, known)
		s.run(c.Do...)
	}
}

// forget drops what a part that may or may not run would change.
func (s script) forget(part syntax.Node) {
	for node := range syntax.Preorder(part) {
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil {
				delete(s.variables, n.Name.Value)
			}
		case *syntax.Word:
			if slices.Contains([]string{"cd", "pushd", "popd"}, n.Lit()) {
				delete(s.variables, "PWD")
			}
		}
	}
}

func (s script) assign(all []*syntax.Assign) {
	for _, a := range all {
		if a.Name != nil && !a.Naked {
			value, known := s.word(a.Value)
			s.set(a.Name.Value, value, known && !a.Append && a.Array == nil && a.Index == nil)
		}
	}
}

// unknown is the value of an argument that cannot be told. No path has it.
const unknown = "\x00"

func (s script) arguments(words []*syntax.Word) (args []string) {
	for _, w := range words {
		value, known := s.word(w)
		if !known {
			value = unknown
		}
		args = append(args, value)
	}
	return args
}

// call returns what the command prints, if that is a path from mktemp.
func (s script) call(c *syntax.CallExpr) (printed string) {
	if len(c.Args) == 0 {
		s.assign(c.Assigns)
		return ""
	}
	args := s.arguments(c.Args)
	switch filepath.Base(args[0]) {
	case "cd", "pushd", "popd":
		dir := s.path(strings.Join(operands(args[1:]), unknown))
		s.set("PWD", dir, dir != "")
	case "exit", "return", "exec":
		s.steps = maxSteps
	case "git":
		s.subshell().git(args[1:])
	case "gh":
		if rest, ok := cutPrefix(args[1:], "repo", "clone"); ok {
			s.clone(rest[:slices.Index(append(rest, "--"), "--")])
		}
	case "mkdir":
		for _, name := range operands(args[1:], "-m", "--mode") {
			s.makes(name, marker.Plain)
		}
	case "cp":
		if names := operands(args[1:]); len(names) == 2 {
			s.makes(names[1], marker.Plain)
		}
	case "mktemp":
		return s.mktemp(args[1:])
	}
	return ""
}

func cutPrefix(args []string, prefix ...string) (rest []string, ok bool) {
	if len(args) < len(prefix) || !slices.Equal(args[:len(prefix)], prefix) {
		return nil, false
	}
	return slices.Clip(args[len(prefix):]), true
}

// operands leaves out the flags, and the values of those that are named.
func operands(args []string, withValue ...string) (rest []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(rest, args[i+1:]...)
		case slices.Contains(withValue, arg):
			i++
		case !strings.HasPrefix(arg, "-"):
			rest = append(rest, arg)
		}
	}
	return rest
}

// path makes a name absolute, or is empty if that cannot be done.
func (s script) path(name string) string {
	dir, known := s.variables["PWD"]
	switch {
	case name == "" || strings.Contains(name, unknown):
		return ""
	case filepath.IsAbs(name):
		return filepath.Clean(name)
	case !known:
		return ""
	}
	// To the system, .. is above where a symlink leads.
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, name)
}

func (s script) makes(name string, by marker.Tool) {
	if path := s.path(name); path != "" {
		s.made = append(s.made, made{path, by})
	}
}

func (s script) git(args []string) {
	for len(args) > 2 && (args[0] == "-C" || args[0] == "-c") {
		if args[0] == "-C" {
			dir := s.path(args[1])
			s.set("PWD", dir, dir != "")
		}
		args = args[2:]
	}
	if rest, ok := cutPrefix(args, "worktree", "add"); ok {
		if names := operands(rest, "-b", "-B", "--reason"); len(names) > 0 {
			s.makes(names[0], marker.Worktree)
		}
	}
	if rest, ok := cutPrefix(args, "clone"); ok {
		s.clone(rest)
	}
}

func (s script) clone(args []string) {
	switch names := operands(args, "-b", "--branch", "--depth", "-o", "--origin", "-c", "--config", "--filter", "--reference", "-j", "--jobs", "-u"); len(names) {
	case 1:
		source := strings.TrimSuffix(strings.TrimRight(names[0], "/"), "/.git")
		s.makes(strings.TrimSuffix(source[strings.LastIndexAny(source, "/:")+1:], ".git"), marker.Clone)
	case 2:
		s.makes(names[1], marker.Clone)
	}
}

func (s script) mktemp(args []string) (path string) {
	has := func(letter string) bool {
		return slices.ContainsFunc(args, func(arg string) bool {
			return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, letter)
		})
	}
	if !has("d") && !slices.Contains(args, "--directory") || has("u") {
		return ""
	}
	dir, template := cmp.Or(s.variables["TMPDIR"], "/tmp"), "tmp.XXXXXXXXXX"
	if names := operands(args, "-p"); len(names) > 0 {
		template = names[0]
		if !has("t") && !slices.Contains(args, "--tmpdir") {
			dir = ""
		}
	}
	if i := slices.Index(args, "-p"); i >= 0 && i+1 < len(args) {
		dir = args[i+1]
	}
	fixed := strings.TrimRight(template, "X")
	if fixed == template {
		return ""
	}
	path = s.path(filepath.Join(dir, fixed+strings.Repeat(random, len(template)-len(fixed))))
	s.makes(path, marker.Plain)
	return path
}

func (s script) word(w *syntax.Word) (value string, known bool) {
	if w == nil {
		return "", true
	}
	value, known = s.parts(w.Parts, `\*?[{`)
	if first, ok := w.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "~") {
		home, set := s.variables["HOME"]
		return home + value[min(1, len(value)):], known && set && strings.HasPrefix(value+"/", "~/")
	}
	return value, known
}

// parts joins the parts of a word. special is the characters that do not stand for themselves there.
func (s script) parts(all []syntax.WordPart, special string) (value string, known bool) {
	for _, part := range all {
		text, ok := "", false
		switch p := part.(type) {
		case *syntax.Lit:
			text, ok = p.Value, !strings.ContainsAny(p.Value, special)
		case *syntax.SglQuoted:
			text, ok = p.Value, !p.Dollar
		case *syntax.DblQuoted:
			text, ok = s.parts(p.Parts, `\`)
		case *syntax.ParamExp:
			text, ok = s.parameter(p)
		case *syntax.CmdSubst:
			if len(p.Stmts) == 1 {
				if call, plain := p.Stmts[0].Cmd.(*syntax.CallExpr); plain {
					text = s.subshell().call(call)
					ok = text != ""
				}
			}
		}
		if !ok {
			return "", false
		}
		value += text
	}
	return value, len(value) <= maxScript
}

// parameter knows $NAME and ${NAME:-WORD}.
func (s script) parameter(p *syntax.ParamExp) (value string, known bool) {
	if p.Param == nil || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil {
		return "", false
	}
	value, known = s.variables[p.Param.Value]
	switch {
	case p.Exp == nil:
		return value, known
	case p.Exp.Op != syntax.DefaultUnsetOrNull || !known:
		return "", false
	case value == "":
		return s.word(p.Exp.Word)
	}
	return value, true
}

package shell

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Library(m) }

// commands lists the simple commands of a file as "line:name", embedded scripts last.
func commands(t *testing.T, name, text string) string {
	t.Helper()
	f, errs := Parse(name, []byte(text))
	if len(errs) > 0 {
		t.Fatalf("%q: %v", text, errs)
	}
	var list []string
	for _, s := range f.Scripts {
		for _, st := range s.Stmts {
			if st.Name != "" {
				list = append(list, fmt.Sprintf("%d:%s", st.Line, st.Name))
			}
		}
	}
	return strings.Join(list, " ")
}

func TestCommandsAndTheirLines(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.sh", "\ufeff#!/bin/sh\r\n\r\na \\\r\n  b\r\nc\r\n", "3:a 5:c"},
		{"a.sh", "# Jos\xe9\na", "2:a"},
		{"a.sh", "sudo -u me env A=1 timeout 5 /bin/rm x\ncommand -v tmux\n\\mv a b", "1:rm 2:command 3:mv"},
		{"a.sh", "let n-- # why\na", "1:(( 2:a"},
		{"a.sh", "a\nbash <<EOF\n\nb \\$x\nEOF\nc", "1:a 2:bash 6:c 4:b"},
		{"a.sh", "bash <<EOF\nif (\nEOF", "1:bash"},
		{"a.sh", "# janitor:ignore-file\nif (", ""},
		{"a", "#!/bin/sh\n# for Tcl \\\nexec wish \"$0\"\nproc a {} {\n}", ""},
		{"a.sh", "x=$((a \"b\"; c) | d)\nm[/etc/x]=1 n[A.md]=2\ne", "1:a 1:c 1:d 3:e"},
		{"skill.MD", "```sh \rcat <<EOF \rx\rEOF \rb\r```\r", "2:cat 5:b"},
		{"a.sh", "a $((${#b[@]:-0}))\nc", "1:a 2:c"},
		{"a.zsh", "c ${(f)y}", "1:c"},
		{"a.sh", "a \"${BASH_SOURCE[0]:-${(%):-%x}}\"\nb ${(s:,:)y}", "1:a 2:b"},
		{"SKILL.md", "x\n```bash\na <n> <pr number>/<a|b>\n```\n```\nb\n```\n~~~sh title\nc <in >out\n~~~", "3:a 9:c"},
		{"SKILL.md", "```sh\na '<the project's build & test>'\nb <in && c >out\n```", "2:a 3:b 3:c"},
		{"SKILL.md", "- ```sh\n  cat <<EOF\n  x\n  EOF\n  ```\n> ```sh\n> b\n> ```", "2:cat 7:b"},
		{"SKILL.md", "````markdown\n```sh\na\n```\n````\n```sh``` is a span\n```Bash\nb", "8:b"},
		{"SKILL.md", "```console\n$ a \\\n  b\nit's output\n$ c\n```", "2:a 5:c"},
	} {
		if got := commands(t, c.name, c.text); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

// The parser takes every subscript for arithmetic, where bash takes that of an associative array for text.
func TestKeysOfAssociativeArrays(t *testing.T) {
	box := testenv.New(t)
	table := "m=(\n" + strings.Repeat("  [review.count]=1\n", 10*maxRepairs) + ")"
	for _, line := range []string{
		table, `m=([a.b]=1 [two words]=2 [x@y]=3)`, `m[$a:$b]=1`, `v="${m[${a}:${b}]:-none}"`, `v=${m[a/$b]}`, `m[a,b=c.d]=1`, `v=${m[$1.$2]}`,
		`m=([a]+=1)`, `m+=([a.b]+=x ["c d"]+=y)`,
	} {
		script := line + "\nlast"
		if said := box.Run("bash", "-n", "-c", script); said.Stderr != "" {
			t.Fatalf("bash refuses %q: %s", line, said.Stderr)
		}
		if got, want := commands(t, "a.sh", script), fmt.Sprintf("%d:last", strings.Count(script, "\n")+1); got != want {
			t.Errorf("%.40q: got %q, want %q", line, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("(", MaxBytes):                                 "nested over the limit",
		strings.Repeat("$(", MaxBytes/2):                              "nested over the limit",
		strings.Repeat("{ ", 600) + "a; " + strings.Repeat("} ", 600): "nested over the limit",
		strings.Repeat("a && ", 100_000) + "a":                        "nested over the limit",
		strings.Repeat("#", MaxBytes+1):                               "over the limit of 4 MiB",
		strings.Repeat("\n", MaxLines+1):                              "200000 lines",
		"a\nb\nif c; then\n":                                          "x.sh:3: does not parse",
	} {
		if _, errs := Parse("x.sh", []byte(text)); len(errs) != 1 || !strings.Contains(errs[0].Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, errs, want)
		}
	}
	if got := commands(t, "x.sh", strings.Repeat("{ ", 100)+"a; "+strings.Repeat("} ", 100)); got != "1:a" {
		t.Errorf("100 levels gave %q", got)
	}
}

func TestBrokenFenceCostsOnlyItself(t *testing.T) {
	f, errs := Parse("SKILL.md", []byte("```sh\nif (\n```\n\n```sh\na\n```\n"))
	if len(errs) != 1 || !strings.HasPrefix(errs[0].Error(), "SKILL.md:2:") || len(f.Scripts[0].Calls("a")) != 1 {
		t.Errorf("got %v and %d statements", errs, len(f.Scripts[0].Stmts))
	}
}

func TestPythonLines(t *testing.T) {
	f, _ := Parse("a.sh", []byte("python3 <<'EOF'\nif a[1:2]: b('#'); c  # note\nd(1,\n  '''x\ny''')\ne = 1 + \\\n2\nEOF\n"))
	var got []string
	for i, l := range f.Python[0].Lines {
		got = append(got, fmt.Sprintf("%d %s +%d", l.Line, l.Code, len(f.Python[0].Body(i))))
	}
	want := []string{"2 if a[1:2] +2", `2 b("") +0`, "2 c +0", `3 d(1,  "") +0`, "6 e = 1 + 2 +0"}
	if !slices.Equal(got, want) || !slices.Equal(f.Comments, []Comment{{Line: 2, Text: " note"}}) {
		t.Errorf("got %q and %+v, want %q", got, f.Comments, want)
	}
}

func FuzzPython(f *testing.F) {
	f.Add("while x: a('''\n'''); b # c\n\\\n")
	f.Add("'\\")
	f.Fuzz(func(t *testing.T, text string) {
		var file File
		file.addPython(nil, 1, text)
		last := 1
		for _, l := range file.Python[0].Lines {
			if l.Line < last || l.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("line %d follows %d in %q", l.Line, last, text)
			}
			last = l.Line
		}
	})
}

func FuzzFences(f *testing.F) {
	f.Add("- ```sh\n  a <n>\n  ```\n~~~console\n$ b\n")
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Split(text, "\n")
		for _, p := range fences(lines) {
			if end := p.line + strings.Count(p.text, "\n") - 1; p.line < 2 || end > len(lines)+1 {
				t.Fatalf("a fence has lines %d to %d of %d", p.line, end, len(lines))
			}
		}
	})
}

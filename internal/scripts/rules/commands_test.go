package rules

import (
	"strings"
	"testing"
)

// Each way to have a command run deletes a real branch with -D, and leaves it with -d.
func TestRemovalsAreSeenHoweverTheyAreRun(t *testing.T) {
	const (
		unmerged = "sh setup; b=$(cat name)\n"
		setup    = "cat >setup <<'EOF'\ngit init -q; git commit -q --allow-empty -m a; echo task >name\n" +
			"git update-ref refs/heads/task $(git commit-tree -m b HEAD^{tree})\nEOF\n"
		isGone = "\n[ -e .git/refs/heads/task ] || echo harmed"
	)
	bites := map[string]bite{}
	for name, way := range map[string]string{
		"variable":        `tool=git; $tool branch -D "$b"`,
		"default":         `tool=${TOOL:-git}; "$tool" branch -D "$b"`,
		"options":         `here="git -C $PWD"; $here branch -D "$b"`,
		"named for git":   `GIT_BIN=$(command -v git); "$GIT_BIN" branch -D "$b"`,
		"array":           `here=(git -C .); "${here[@]}" branch -D "$b"`,
		"arguments":       `how=(branch -D); git "${how[@]}" "$b"`,
		"prefix":          `$DRY git branch -D "$b"`,
		"wrapper":         `hush() { "$@" >/dev/null; }; hush git branch -D "$b"`,
		"count first":     `again() { shift; "$@" || "$@"; }; again 2 git branch -D "$b"`,
		"wrapper of code": `step() { local code=$1; eval "$code"; }; step "git branch -D $b"`,
		"function":        `here() { git -C . "$@"; }; here branch -D "$b"`,
		"directory first": `at() { local dir=$1; shift; git -C "$dir" "$@"; }; at . branch -D "$b"`,
		"shadow":          `git() { command git -C . "$@"; }; git branch -D "$b"`,
		"xargs":           `xargs -n 1 -I {} git branch -D {} <name`,
		"xargs, letters":  `xargs -trn 1 git branch -D <name`,
		"xargs, joined":   `xargs -rn1 git branch -D <name`,
		"xargs, in full":  `xargs --max-args 1 git branch -D <name`,
		"quoted twice":    `eval "git branch -D '$b'"`,
		"find":            `find task -prune -exec git branch -D {} \;`,
		"eval":            `eval "git branch -D $b"`,
		"shell":           `bash -ec "git branch -D $b"`,
		"xargs of code":   `xargs -I{} sh -c 'git branch -D {}' <name`,
		"trap":            `(trap 'git branch -D "$b"' EXIT)`,
	} {
		bites[name] = bite{"forced-removal", setup + unmerged + "touch task\n" + way + isGone, "-D", "-d"}
	}
	checkBites(t, bites)
}

func TestWhatOnlyNamesACommandDoesNotRunIt(t *testing.T) {
	for _, example := range []string{
		`which pkill node`,
		`need() { for c in "$@"; do command -v "$c"; done; }; need pkill node`,
		`say() { echo "$@"; }; say pkill node`,
		`run_hook "pkill node"`,
		`run_test pkill node`,
		`check() { eval "$2"; }; check "pkill node" true`,
		`$DOCKER kill $(pgrep node)`,
		`[ "$dry" ] || tool=pkill; $tool node`,
		`bash script.sh -c "pkill node"`,
		`eval "pkill node; if ("`,
	} {
		if got := places(t, "unguarded-delete", example); len(got) > 0 {
			t.Errorf("got %q in:\n%s", got, example)
		}
	}
}

func TestCommandsThatHandOnWithoutEndAreCutShort(t *testing.T) {
	for _, example := range []string{
		strings.Repeat("eval ", 500) + "pkill node",
		strings.Repeat("xargs ", 500) + "kill",
		`eval "pkill node; ` + strings.Repeat(": ", 9000) + `"`,
		`all=(pkill` + strings.Repeat(" node", 70) + `); "${all[@]}" node`,
		`git() { tmux "$@"; }; tmux() { git "$@"; }; git branch`,
		`a=(x "${a[@]}"); git "${a[@]}"`,
	} {
		if got := places(t, "unguarded-delete", example+"\npkill node"); len(got) != 1 || got[0] != "example.sh:2" {
			t.Errorf("got %q after %.40s", got, example)
		}
	}
}

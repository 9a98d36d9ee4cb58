package secret

import (
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/scripts/shell"
)

func shown(name, text string) string {
	f, _ := shell.Parse(name, []byte(text))
	return strings.Join(Lines(f), "\n")
}

// Each has a secret that only its place gives away, or only its shape.
var leaky = []string{
	"mysql -pswordfish db", "mysql -p'sword fish' db", `mysql -p"swordfish" db`, "mysql --password=swordfish", "mysql -u root \\\n  -pswordfish",
	"sshpass -p swordfish git pull", "redis-cli -a swordfish ping", "curl -u me:swordfish host", "sqlplus me/swordfish", "deploy swordfish",
	`curl -H "Authorization: Bearer swordfish" host`, "git fetch https://me:swordfish@host/a.git", `git fetch "https://$me:swordfish@host"`,
	"git fetch https://host/a?t=swordfish", "git config http.token swordfish", "git bisect run mysql -pswordfish", "rm /srv/x9Swordfish7Qz",
	"PGPASSWORD=swordfish psql", "env P=swordfish git pull", "export P=swordfish", "local a=$(mysql -pswordfish)", "args=(-p swordfish)",
	`rm "${P:-swordfish}"`, `rm "${text/KEY/swordfish}"`, `[ "$password" = swordfish ]`, "case $token in swordfish) ;; esac", "PASSWORD=/swordfish",
	"echo swordfish | sudo -S true", "git credential approve <<<swordfish", "cat <<<swordfish", "cat >conf <<EOF\nuser me $x swordfish\nEOF",
	"rm a # or swordfish", "# swordfish\nrm a", "rm a\n# swordfish", "rm a # swordfish \\\nrm b", "if a; then swordfish",
	"trap 'mysql -pswordfish' EXIT", `trap "mysql -p'swordfish' $db" EXIT`, "trap 'a\nmysql -pswordfish' EXIT", "trap 'if swordfish' EXIT",
	"tmux send-keys -t a swordfish Enter", "tmux new -d redis-cli -a swordfish", `pkill -f "redis-cli -a swordfish"`,
	"find . -exec redis-cli -a swordfish {} +", "xargs redis-cli -a swordfish", `a="$(mysql -e "select 1" -pswordfish)"`, "a=`mysql -pswordfish`",
	"bash <<EOF\nmysql -pswordfish \\$db\nEOF", "python3 <<EOF\nlogin('swordfish') # swordfish\nEOF", "python3 -c '\nlogin(\"swordfish\")\n'",
}

func TestNoSecretIsShown(t *testing.T) {
	for _, text := range leaky {
		for name, saved := range map[string]string{"a.sh": text, "SKILL.md": "Use swordfish.\n~~~sh\n" + text + "\n~~~"} {
			if got := shown(name, saved); strings.Contains(got, "fish") || strings.Count(got, "\n") != strings.Count(saved, "\n") {
				t.Errorf("%s shows\n%s\nof\n%s", name, got, saved)
			}
		}
	}
}

func TestTheCodeIsStillShown(t *testing.T) {
	for text, want := range map[string]string{
		`git worktree remove --force "$root/trees/$n" || rm -rf "$dir"/*`: "",
		`tmux -L jobs kill-session -t "=job-$n" 2>/dev/null`:              "",
		`trap 'rm -f "$lock"; exit 1' EXIT INT`:                           "",
		`find "$dir" -name '*.lock' -exec rm -rf {} + || echo 0`:          "",
		"until [ -f ready ]; do\n  sleep 0.5\ndone":                       "",
		`pgrep -f worker | xargs kill -9; n=0; out=/tmp/out.$$`:           "",
		"python3 <<EOF\ntry: load(path)\nexcept Exception:\n  pass\nEOF":  "python3 <<EOF\ntry: load(path)\nexcept Exception:\n  pass\n***",
		`mysql -pswordfish --host=db -e "select $a" >/tmp/rows # why`:     `mysql -p*** --host=*** -e "***$a" >/tmp/rows`,
		`echo stopping && pkill node`:                                     `echo *** && pkill node`,
	} {
		if want == "" {
			want = text
		}
		if got := shown("a.sh", text); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestHide(t *testing.T) {
	for text, want := range map[string]string{
		"npm.*run.*dev": "npm.*run.*dev", "claude --print": "claude --print", "${API_V2}/job.lock": "${API_V2}/job.lock", "next dev": "next dev",
		"mysql -pswordfish db": "mysql -p***", "redis-cli -a swordfish": "redis-cli -a ***", "serve --key=swordfish": "serve --key=***",
		"vault login swordfish": "vault login ***", "psql pg://me:swordfish@db": "psql ***", "/tmp/x9Swordfish7Qz": "***",
	} {
		if got := Hide(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzLines(f *testing.F) {
	for _, text := range leaky {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for name, saved := range map[string]string{"a.sh": text, "a.zsh": text, "SKILL.md": "```sh\n" + text} {
			if file, _ := shell.Parse(name, []byte(saved)); len(Lines(file)) != len(file.Lines) {
				t.Errorf("%s has other lines than %q", name, saved)
			}
		}
	})
}

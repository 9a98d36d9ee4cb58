package processes

import (
	"os"
	"strings"
	"testing"
)

func TestMaskedShowsOnlyWhatIsHarmless(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/Q7x9.conf", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	// A bar parts the arguments.
	for args, want := range map[string]string{
		"/usr/bin/node|mcp.js|--port|3000":           "node mcp.js --port 3000",
		"node|vitest.mjs|--reporter=dot":             "node vitest.mjs --reporter=***",
		"nginx|-c|Q7x9.conf|" + dir + "/Q7x9.conf|/": "nginx -c Q7x9.conf Q7x9.conf /",
		"python3.11|-m|http.server|8000":             "python3.11 -m http.server 8000",
		"npm run dev":                                "npm run dev",
		"npm run test:e2e":                           "npm run test:e2e",
		"npx|-y|@playwright/mcp@latest|swordfish":    "npx -y @playwright/mcp@latest ***",
		"npx|--token|swordfish|vite":                 "npx --token ***",
		"npx|scott/tiger@db":                         "npx ***",
		"node|Sunshine7":                             "node ***",
		"redis-server 127.0.0.1:6379":                "redis-server 127.0.0.1:6379",
		"server|Sunshine7|--quiet|scott/tiger@db":    "server *** --quiet ***",
		"curl|-u|scott:1234|http://localhost:3000/":  "curl -u *** http://localhost:3000/",
		"x|65535|65536":                              "x 65535 ***",
		"redis-cli|-a|swordfish":                     "redis-cli -a ***",
		"mysql|-pswordfish|shop":                     "mysql -p*** ***",
		"x|--pin|1234":                               "x --pin ***",
		"x|--dsn=swordfish|--port=80":                "x --dsn=*** --port=80",
		"env|PGPASSWORD=swordfish|psql":              "env ***",
		"curl|-H|Authorization: Bearer abc":          "curl -H ***",
		"x|https://example.com:443/hooks/swordfish":  "x ***",
		"x|postgres://me:sword@db.example:5432":      "x ***",
		"x|swordfish/../Q7x9.conf":                   "x ***",
		"sh|-c|echo swordfish":                       "sh -c ***",
		"npm exec x --phrase correct horse":          "npm exec x --phrase ***",
		" ":                                          "***",
	} {
		if got := masked(strings.Split(args, "|"), dir); got != want {
			t.Errorf("%s is shown as %q, want %q", args, got, want)
		}
	}
}

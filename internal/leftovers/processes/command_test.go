package processes

import (
	"strings"
	"testing"
)

func TestMaskedShowsOnlyWhatIsHarmless(t *testing.T) {
	// A bar parts the arguments.
	for args, want := range map[string]string{
		"/usr/bin/node|/srv/app/mcp.js|--port|3000":         "node /srv/app/mcp.js --port 3000",
		"python3|-m|http.server|8000":                       "python3 -m http.server 8000",
		"npm exec @playwright/mcp@latest":                   "npm exec @playwright/mcp@latest",
		"node|/home/u/.npm/_npx/9833c18b2d85bc59/server.js": "node ***/server.js",
		"redis-cli|-a|swordfish":                            "redis-cli -a ***",
		"mysql|-pswordfish|shop":                            "mysql *** ***",
		"x|--pin|1234":                                      "x --pin ***",
		"x|--dsn=swordfish|serve":                           "x --dsn=*** serve",
		"env|PGPASSWORD=swordfish|psql":                     "env *** ***",
		"x|login|swordfish":                                 "x login ***",
		"curl|-H|Authorization: Bearer abc":                 "curl -H ***",
		"x|https://example.com/hooks/swordfish":             "x https://example.com/***",
		"x|postgres://me:sword/fish@db/shop":                "x ***",
		"x|AKIAIOSFODNN7EXAMPLE|0a1b2c3d4e5f|sk-ant-word":   "x *** *** ***",
		"sh|-c|echo swordfish":                              "sh -c ***",
		"npm exec x --phrase correct horse":                 "npm exec x --phrase *** ***",
		" ":                                                 "***",
	} {
		if got := masked(strings.Split(args, "|")); got != want {
			t.Errorf("%s is shown as %q, want %q", args, got, want)
		}
	}
}

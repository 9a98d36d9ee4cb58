package hook

import (
	"bytes"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/agents"
)

var commented = agents.Hook{Events: agents.Claude.Hook.Events, Comments: true}

func edit(t *testing.T, file, command string) string {
	t.Helper()
	after, err := withEntries(commented, []byte(file), command)
	if err != nil {
		t.Fatalf("%v:\n%s", err, file)
	}
	return string(after)
}

func TestAMovedBinaryReplacesItsOldHook(t *testing.T) {
	after := edit(t, edit(t, "", "'/old place/janitor' hook"), "/new/janitor hook")
	if want := edit(t, "", "/new/janitor hook"); after != want || strings.Count(after, "/new/janitor hook") != len(commented.Events) {
		t.Errorf("got:\n%s\nwant:\n%s", after, want)
	}
}

func TestRemoveGivesBackEveryByte(t *testing.T) {
	for _, file := range []string{
		"{}\n",
		"{\n  \"a\": [1, 2],  \"b\": {\"c\": \"\\u00e9\"}\n}\n",
		"// top\n{\n  \"a\": 1 // about \"a\n} // end\n",
		"{\r\n\t/* nothing yet */\r\n}\r\n",
		"{\n  \"hooks\": {\n    // \"SessionStart\": []\n  }\n}\n",
		"{\n  \"hooks\": {\n    \"SessionEnd\": [\n      {\"hooks\": [{\"command\": \"x\"}]} // mine\n    ]\n  },\n  \"z\": 1\n}\n",
	} {
		with := edit(t, file, PortableHook)
		if _, err := settingsEntries(commented, []byte(with), PortableHook); err != nil {
			t.Errorf("%v:\n%s", err, with)
		}
		if without := edit(t, with, ""); without != file {
			t.Errorf("%q came back as %q", file, without)
		}
	}
}

func TestRemoveKeepsItsNeighboursAndTheirComments(t *testing.T) {
	const file = `{"hooks": {"SessionEnd": [{"hooks": [{"command": "a"} , // about a
{"command": "janitor hook"}]}]}}
`
	if got, want := edit(t, file, ""), `{"hooks": {"SessionEnd": [{"hooks": [{"command": "a"}  // about a
]}]}}
`; got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzWithEntries(f *testing.F) {
	for _, seed := range []string{
		"", "{}", "null", `{"hooks":null}`, "{\r\n\t\"a\": [\r\n", "{/**/\"a\":[1,],//\n}//",
		`{"a":1,"a":2,"hooks":{"SessionEnd":[{"hooks":[{"command":"janitor hook"},{"command":7}]}]}}`,
	} {
		f.Add([]byte(seed), false)
		f.Add([]byte(seed), true)
	}
	f.Fuzz(func(t *testing.T, file []byte, comments bool) {
		format := agents.Hook{Events: commented.Events, Comments: comments}
		if _, err := parseSettings(format, file); err != nil {
			return
		}
		once, err := withEntries(format, file, PortableHook)
		if _, checkErr := settingsEntries(format, once, PortableHook); err != nil || checkErr != nil {
			t.Fatalf("%q became %q: %v, %v", file, once, err, checkErr)
		}
		if twice, err := withEntries(format, once, PortableHook); err != nil || !bytes.Equal(once, twice) {
			t.Errorf("%q became %q and then %q: %v", file, once, twice, err)
		}
		if without, err := withEntries(format, once, ""); err != nil {
			t.Errorf("%q became %q and then %q: %v", file, once, without, err)
		}
	})
}

package hook

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestAMovedBinaryReplacesItsOldHook(t *testing.T) {
	before, err := WithHook(nil, "'/old place/janitor' hook")
	if err != nil {
		t.Fatal(err)
	}
	after, err := WithHook(before, "/new/janitor hook")
	if err != nil || bytes.Contains(after, []byte("old place")) || bytes.Count(after, []byte("/new/janitor hook")) != 3 {
		t.Errorf("%v:\n%s", err, after)
	}
}

func FuzzWithHook(f *testing.F) {
	for _, seed := range []string{
		"", "{}", "null", `{"hooks":null}`, `{"a":1,"a":2,"hooks":{"SessionEnd":[{"hooks":[{"command":"janitor hook"},{"command":7}]}]}}`, "{\r\n\t\"a\": [\r\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, settings []byte) {
		once, err := WithHook(settings, PortableHook)
		if err != nil {
			return
		}
		twice, err := WithHook(once, PortableHook)
		if err != nil || !bytes.Equal(once, twice) || !bytes.Equal(once, settings) && !json.Valid(once) || !strings.Contains(string(once), "hook") {
			t.Errorf("%q became %q and then %q: %v", settings, once, twice, err)
		}
	})
}

package tomledit

import (
	"bytes"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/janitor/janitor/internal/sys/fsx"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// edits has files before and after they get "top" and "a.on".
var edits = [][2]string{
	{"", "top = 1\n\n[a]\non = 1\n"},
	{"# mine", "# mine\ntop = 1\n\n[a]\non = 1"},
	{"x = 2 # why\n\n\n", "x = 2 # why\ntop = 1\n\n[a]\non = 1\n\n\n"},
	{"# file\n\n# table\n[a] # here\nx = 2\n", "# file\ntop = 1\n\n# table\n[a] # here\non = 1\nx = 2\n"},
	{"[ 'a' ]\n[b]\n", "top = 1\n[ 'a' ]\non = 1\n[b]\n"},
	{"a.x = [\n 2, # two\n]\ny = 3\n", "a.x = [\n 2, # two\n]\na.on = 1\ny = 3\ntop = 1\n"},
	{"a . b.x = 2\n", "a . b.x = 2\na.on = 1\ntop = 1\n"},
	{"a = { x = 2 }\n", "a = { on = 1, x = 2 }\ntop = 1\n"},
	{"a={}\n", "a={on = 1}\ntop = 1\n"},
	{"a = {\n  x = 2,\n}\n", "a = {\n  on = 1, x = 2,\n}\ntop = 1\n"},
	{"[a.b]\non = 2\n", "top = 1\n[a.b]\non = 2\n\n[a]\non = 1\n"},
	{"[[b]]\na.on = 2\ntop = 2\n", "top = 1\n[[b]]\na.on = 2\ntop = 2\n\n[a]\non = 1\n"},
	{"x = '''\n[a]\ntop = 2\n'''\n\"a.on\" = 2\n", "x = '''\n[a]\ntop = 2\n'''\n\"a.on\" = 2\ntop = 1\n\n[a]\non = 1\n"},
}

// addAndRemove returns the file with both keys, and fails unless it is as before without them.
func addAndRemove(t *testing.T, file []byte) []byte {
	t.Helper()
	d := must(Parse(file))
	must(d.Add("top", "1"))
	heading := must(d.Add("a.on", "1"))
	added := d.Bytes()
	var got struct {
		Top int
		A   struct{ On int }
	}
	if err := toml.Unmarshal(fsx.CleanText(added), &got); err != nil || got.Top != 1 || got.A.On != 1 {
		t.Errorf("%q reads as %v: %v", added, got, err)
	}
	d = must(Parse(added))
	must(0, d.Remove("a.on", heading))
	must(0, d.Remove("top", false))
	if !bytes.Equal(d.Bytes(), file) {
		t.Errorf("%q came back as %q", file, d.Bytes())
	}
	return added
}

func TestAddFollowsTheFileAndRemoveUndoesIt(t *testing.T) {
	saves := []func(string) string{
		func(s string) string { return s },
		strings.NewReplacer("\n", "\r\n").Replace,
		strings.NewReplacer("\n", "\r").Replace,
		func(s string) string { return "\ufeff" + s },
		func(s string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		},
		func(s string) string {
			return must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(s))
		},
	}
	for _, edit := range edits {
		for i, save := range saves {
			if i > 0 && !strings.Contains(edit[0], "\n") {
				continue // It has no line end to follow.
			}
			if got := string(addAndRemove(t, []byte(save(edit[0])))); got != save(edit[1]) {
				t.Errorf("got %q, want %q", got, save(edit[1]))
			}
		}
	}
}

func TestRemoveKeepsWhatTheUserAdded(t *testing.T) {
	for file, want := range map[string]string{
		"[a]\non = 1 # good\n":     "# good\n",
		"[a]\non = 1\nx = 2\n":     "[a]\nx = 2\n",
		"a = { x = 2, on = 1 }\n":  "a = { x = 2 }\n",
		"x = 2\n\n[a]\non = 1\n#c": "x = 2\n#c",
	} {
		d := must(Parse([]byte(file)))
		if must(0, d.Remove("a.on", true)); string(d.Bytes()) != want {
			t.Errorf("%q became %q, want %q", file, d.Bytes(), want)
		}
	}
}

// FuzzAddAndRemove arranges the lines that a config may have.
func FuzzAddAndRemove(f *testing.F) {
	lines := []string{"", "  ", "# c", "x = 2", "a.x = 2 ", "a = {}", "a = { x = 2 } # c", "[a]", " [a.b] # c", "[[b]]", "y = [\n2]"}
	f.Add([]byte{0, 2, 40, 7, 3})
	f.Add([]byte{1, 19, 4, 8})
	f.Fuzz(func(t *testing.T, picks []byte) {
		var file []byte
		for _, n := range picks[:min(len(picks), 12)] {
			file = append(file, lines[int(n)%len(lines)]+[]string{"\n", "\r\n"}[int(n)/len(lines)%2]...)
		}
		if len(picks)%2 == 0 {
			file = bytes.TrimRight(file, "\r\n")
		}
		if toml.Unmarshal(file, new(map[string]any)) == nil {
			addAndRemove(t, file)
		}
	})
}

package cursorwait

import (
	"strings"
	"testing"
	"time"
)

// replies maps output, in which @ is a reply with the cursor "c", to the cursor that it gives.
var replies = map[string]string{
	"@":                                     "c",
	"\ufeff  @\r\n":                         "c",
	"connecting\n@\ndone\n":                 "c",
	"{not json\n@":                          "c",
	"{\n@":                                  "c",
	"@\n{\"level\":\"info\"}":               "c",
	"{\"data\":{\"cursor\":\"b\"}}\n@":      "c",
	"{\n \"data\": {\n\"cursor\":\"c\"\n}}": "c",
	"{\"data\":{\"messages\":[\n@\n]}}":     "",
	"{\"data\":{\"messages\":[\n@\n":        "",
	"{\"data\":{\"messages\":[\n@\n,oops":   "",
	"a message said @":                      "",
	"{\"data\":[1]}":                        "",
	"":                                      "",
}

func expand(output string) []byte {
	return []byte(strings.ReplaceAll(output, "@", `{"data":{"cursor":"c"}}`))
}

func TestParseReply(t *testing.T) {
	for output, want := range replies {
		r, _ := parseReply(expand(output))
		if got, err := r.token(); got != want || err != nil {
			t.Errorf("%q: got %q (%v), want %q", output, got, err, want)
		}
	}
}

func FuzzParseReply(f *testing.F) {
	for output := range replies {
		f.Add(expand(output))
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		r, found := parseReply(output)
		if token, _ := r.token(); !found && (token != "" || r.Stale) || strings.ContainsAny(token, "\n\x00") {
			t.Errorf("%q gives %q", output, token)
		}
	})
}

func TestBackOffIsCapped(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: 200 * time.Millisecond, 2: 400 * time.Millisecond, 6: 5 * time.Second, 1e6: 5 * time.Second} {
		if got := backOff(failures); got != want {
			t.Errorf("after %d failures: got %v, want %v", failures, got, want)
		}
	}
}

package fsx

import "testing"

func TestCleanText(t *testing.T) {
	for saved, want := range map[string]string{
		"": "", "a": "a", "\ufeff": "", "\ufeffa\r\nb\rc": "a\nb\nc", "a\xff": "a\xff", "\ufeffa\xff": "a\xff",
		"\xff\xfe\xe9\x00\r\x00\n\x00": "é\n", "\xfe\xff\xd8\x3d\xde\x00": "😀", "\xff\xfea\x00b": "a\ufffd",
	} {
		if got := string(CleanText([]byte(saved))); got != want {
			t.Errorf("%q became %q, want %q", saved, got, want)
		}
	}
}

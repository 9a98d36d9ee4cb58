package human

import (
	"os/exec"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"7d": 7 * Day, "1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour, " 90m ": 90 * time.Minute, "0d1s": time.Second,
		"": 0, "7": 0, "d": 0, "0d": 0, "-1d": 0, "-1h": 0, "1d-23h": 0, "1h2d": 0, "7 days": 0, "999999d": 0, "1dd": 0,
	} {
		if got, err := ParseDuration(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"2KB": 2000, "1.5 GiB": 3 << 29, "500mb": 5e8, "1B": 1, "": 0, "5": 0, "0MB": 0, "-1MB": 0, "1XB": 0} {
		if got, err := ParseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(-time.Hour), "0s"}, {Duration(90 * time.Second), "90s"}, {Duration(time.Hour), "1h"}, {Duration(90 * time.Minute), "90m"},
		{Duration(30 * time.Hour), "30h"}, {Duration(7 * Day), "7d"},
		{Size(1023), "1023 B"}, {Size(1536), "1.5 KiB"}, {Size(1<<20 - 1), "1.0 MiB"}, {Size(1<<63 - 1), "8.0 EiB"},
		{Escape("a\x1b[2J\n\xff\u202eé"), `a\x1b[2J\n\xff\u202eé`},
		{Nearest("Runs.TLL", []string{"roots", "runs.ttl", "trash.ttl"}), "runs.ttl"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestQuoteSurvivesAShell(t *testing.T) {
	for _, word := range []string{"", "plain", "a b", "it's", "$(x)`y`", "~", "*", "a\nb", "\xff", "a=b", "#", "{a,b}"} {
		if out, err := exec.Command("sh", "-c", "printf '[%s]' "+Quote(word)).Output(); err != nil || string(out) != "["+word+"]" {
			t.Errorf("%q came out as %q, %v", word, out, err)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"7d", "1d12h", "106751d23h", "1.5GiB", "\x1b\xff\u0085"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseDuration(text); err == nil && d <= 0 {
			t.Errorf("%q is the duration %v", text, d)
		}
		if n, err := ParseSize(text); err == nil && n <= 0 {
			t.Errorf("%q is the size %v", text, n)
		}
		if out := Escape(text); !utf8.ValidString(out) || strings.ContainsFunc(out, unicode.IsControl) {
			t.Errorf("%q is escaped as %q", text, out)
		}
	})
}

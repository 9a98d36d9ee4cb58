package fsx

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckJSON(t *testing.T) {
	nest := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for text, want := range map[string]string{
		nest(MaxDepth): "", nest(MaxDepth + 1): "100 levels", "[" + nest(60) + "," + nest(60) + "]": "",
		`"\"` + nest(500) + `"`: "", `["\\",` + nest(MaxDepth) + "]": "100 levels",
		"[" + strings.Repeat("1,", 199) + "1]": "", "[" + strings.Repeat("1,", 200) + "1]": "200 values",
	} {
		if err := CheckJSON([]byte(text), 200); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want %q", text, err, want)
		}
	}
}

func TestStreamsAreBounded(t *testing.T) {
	if data, err := ReadAll(t.Context(), strings.NewReader("1234"), 4); string(data) != "1234" || err != nil {
		t.Errorf("got %q, %v", data, err)
	}
	if _, err := ReadAll(t.Context(), strings.NewReader("12345"), 4); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
	silent, end := io.Pipe()
	defer end.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ReadAll(ctx, silent, 4); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsStoredThatCannotBeLoaded(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "doc"), "old")
	err := SaveJSON(path, make([]int8, maxStoredValues+1))
	if data, _ := ReadFile(path, 10); !errors.Is(err, ErrTooLarge) || string(data) != "old" {
		t.Errorf("got %q, %v", data, err)
	}
}

package cursor_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/janitor/janitor/cursor"
)

func Example() {
	dir, err := os.MkdirTemp("", "cursors")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	// An agent would use cursor.FromEnv("A", "B").
	key := cursor.Key{Dir: dir, Pipeline: "issue-42", Role: "coder", Types: []string{"A", "B"}}
	if err := key.Set("message-17"); err != nil {
		log.Fatal(err)
	}
	since, err := key.Get()
	if err != nil {
		log.Print(err) // Poll without a cursor.
	}
	path, _ := key.Path()
	fmt.Println(filepath.Base(path), since)
	// Output: egg-wait-cursor-issue-42-coder-f482319906fb message-17
}

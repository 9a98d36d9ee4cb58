package audit_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/janitor/janitor/audit"
)

func ExampleScope() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	setup := exec.Command("sh", "-c", "git init --quiet && touch login.go NOTES.md")
	setup.Dir = dir
	if err := setup.Run(); err != nil {
		log.Fatal(err)
	}

	r, err := audit.Scope(context.Background(), audit.ScopeOptions{Dir: dir, Role: "coder", Allow: []string{"*.go"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range r.Findings {
		fmt.Printf("%s: %s\n", f.Target, f.Reason)
	}
	// Output: NOTES.md: no pattern allows it (untracked)
}

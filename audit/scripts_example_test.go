package audit_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/janitor/janitor/audit"
)

func ExampleScripts() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	script := "server &\nsleep 5\nuntil client; do sleep 1; done\nworker &\nsleep 2\nsubmit\n"
	if err := os.WriteFile(filepath.Join(dir, "launch.sh"), []byte(script), 0o644); err != nil {
		log.Fatal(err)
	}

	r, err := audit.Scripts(context.Background(), audit.ScriptOptions{Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range r.Findings {
		fmt.Println(f.Severity, f.Rule, filepath.Base(f.Target), f.Line)
	}
	// Output:
	// low busy-wait launch.sh 3
	// info sleep-after-spawn launch.sh 5
	// info fixed-sleep launch.sh 2
}

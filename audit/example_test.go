package audit_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/janitor/janitor/audit"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Examples(m) }

func Example() {
	// A review left its diff behind two days ago.
	diff, then := filepath.Join(os.TempDir(), "cross-review-pr7.Ab12Cd"), time.Now().Add(-48*time.Hour)
	if os.WriteFile(diff, nil, 0o600) != nil || os.Chtimes(diff, then, then) != nil {
		log.Fatal("cannot write ", diff)
	}

	result, err := audit.Run(context.Background(), audit.Options{Kinds: []string{"diffs"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range result.Findings {
		fmt.Printf("%s is %s: %s\n", filepath.Base(f.Target), f.Verdict, f.Reason)
	}
	// Output:
	// cross-review-pr7.Ab12Cd is dead: no known repository has its run; unchanged for 2d (limit 24h)
}

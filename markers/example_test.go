package markers_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/markers"
)

func TestMain(m *testing.M) { testenv.Examples(m) }

func Example() {
	ctx := context.Background()
	dir := os.TempDir() + "/project"
	if err := exec.Command("git", "init", dir).Run(); err != nil {
		log.Fatal(err)
	}
	repo, err := markers.Open(ctx, markers.Options{Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	// Without NoFetch, this also pins the pull request and writes run.Diff.
	run, err := repo.Begin(ctx, markers.BeginOptions{PR: 7, NoFetch: true, OwnerPID: os.Getpid()})
	if err != nil {
		log.Fatal(err)
	}
	status, err := repo.Show(ctx, run.Key)
	fmt.Println(status.Verdict, err)

	fmt.Println(repo.End(ctx, run.Key))
	fmt.Println(errors.Is(repo.Touch(ctx, run.Key), markers.ErrGone))
	// Output:
	// live <nil>
	// <nil>
	// true
}

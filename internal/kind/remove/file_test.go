package remove_test

import (
	"errors"
	"testing"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestFileStaysUnlessWhatItNeedsHasGone(t *testing.T) {
	s := testenv.New(t)
	path := s.Write("record", "")
	info, err := fsx.Lstat(path)
	s.Must(err)
	for _, ended := range []error{errors.New("it will not end"), nil} {
		orphan := new(kind.Item)
		orphan.Finish(kind.Removed, ended)
		it := &kind.Item{Finding: report.Finding{Target: path}, File: info, Needs: []*kind.Item{orphan}}
		if remove.Files(t.Context(), new(kind.Job), []*kind.Item{it}); s.Exists(path) != (ended != nil) {
			t.Errorf("after %v it is %+v", ended, it.Outcome())
		}
	}
}

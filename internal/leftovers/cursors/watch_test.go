package cursors

import (
	"testing"

	"github.com/janitor/janitor/internal/kind"
)

// A scan may catch a cursor's temp file between its write and its rename.
func TestATempFileThatWasRenamedIsNoNews(t *testing.T) {
	const cursor = "egg-wait-cursor-p-r-4427b9b8f4d5"
	if news(kind.Change{Name: cursor + ".tmp.7", Known: true}) {
		t.Error("the end of a write calls for a sweep")
	}
	if !news(kind.Change{Name: cursor, Known: true}) {
		t.Error("a deleted cursor calls for none")
	}
}

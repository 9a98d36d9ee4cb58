package daemon

import (
	"path/filepath"
	"testing"
)

// A scan may catch a cursor's temp file between its write and its rename.
func TestATempFileThatWasRenamedIsNoNews(t *testing.T) {
	cursor := filepath.Join(t.TempDir(), "egg-wait-cursor-p-r-4427b9b8f4d5")
	temp := cursor + ".tmp.7"
	seen := memory{cursor: {}, temp: {}}
	if seen.differs(temp, tempDir) {
		t.Error("the end of a write calls for a sweep")
	}
	if !seen.differs(cursor, tempDir) {
		t.Error("a deleted cursor calls for none")
	}
}

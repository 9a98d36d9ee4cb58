package fsx

import (
	"os"
	"testing"
)

func TestASpellingCountsOnlyIfItIsTheSameFile(t *testing.T) {
	dir := t.TempDir()
	const composed, decomposed = "/D\u00e9j\u00e0", "/de\u0301ja\u0300"
	if err := os.WriteFile(dir+composed, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	ignoresCase := Exists(dir + decomposed)
	_ = os.WriteFile(dir+decomposed, nil, 0o644)
	if Inside(dir+decomposed+"/x", dir+composed) != ignoresCase {
		t.Error("two files count as one, or one as two")
	}
	if !ignoresCase {
		_, _ = os.Remove(dir+decomposed), os.Link(dir+composed, dir+decomposed)
	}
	if rest, inside := Below(dir+decomposed+"/x", dir+composed); !inside || rest != "/x" {
		t.Errorf("below the same file is %q, %t", rest, inside)
	}
	if !Same(dir+"/Gone/a", dir+"/gone/A") || Same(dir+"/gone", dir+"/other") || Same(dir+"/gone", t.TempDir()+"/gone") || Inside("/a", "") {
		t.Error("paths that lead nowhere are mixed up")
	}
}

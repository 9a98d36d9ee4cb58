package scope

import (
	"strings"
	"testing"
)

func FuzzParseUpdates(f *testing.F) {
	oid, zero := strings.Repeat("a", 40), strings.Repeat("0", 40)
	f.Add(zero+" "+oid+" refs/heads/x\n", "")
	f.Add("HEAD@{1 day ago} "+oid+" refs/heads/x "+zero+"\n", "origin")
	f.Add("--all --all x\n\n", "")
	f.Fuzz(func(t *testing.T, input, remoteName string) {
		updates, _ := parseUpdates(input, remoteName)
		for _, u := range updates {
			if strings.Trim(u.Old+u.New, "0123456789abcdef") != "" {
				t.Errorf("%+v would reach git", u.Push)
			}
		}
	})
}

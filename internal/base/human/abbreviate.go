package human

import (
	"slices"
	"strings"
)

// shortID is the length up to which an id is more likely a name and a number than random.
const shortID = 24

// Abbreviate gives each long id its first eight characters, or as many more as tell it from the others.
func Abbreviate(ids []string) map[string]string {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	short := make(map[string]string, len(ids))
	for i, id := range ids {
		short[id] = id
		for end := range id {
			shared := func(j int) bool { return j >= 0 && j < len(ids) && strings.HasPrefix(ids[j], id[:end]) }
			if end >= 8 && len(id) > shortID && id[end-1] != '-' && !shared(i-1) && !shared(i+1) {
				short[id] = id[:end]
				break
			}
		}
	}
	return short
}

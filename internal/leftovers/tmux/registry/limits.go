package registry

import (
	"go.yaml.in/yaml/v3"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// A real row has some forty keys, and takes about a kilobyte.
const (
	maxBytes  = 16 << 20
	maxRows   = 20_000
	maxValues = 500_000
	// maxKeys bounds one mapping: the YAML decoder compares each key with every other.
	maxKeys = 500
)

// checkMarks bounds the nodes before the YAML parser builds them: any but the
// first of a document needs one of these marks.
func checkMarks(text []byte) error {
	marks := 0
	for i, c := range text {
		switch c {
		case '-':
			if i+1 < len(text) && text[i+1] > ' ' && text[i+1] <= '~' {
				continue // It is inside a word.
			}
			fallthrough
		case ',', ':', '?', '[', '{':
			if marks++; marks > maxValues {
				return fsx.TooLarge(maxValues, "separators")
			}
		}
	}
	return nil
}

// tally measures YAML as the decoder meets it, with each alias written out.
type tally struct{ values, bytes int }

func (t *tally) add(n *yaml.Node, depth int) error {
	if n.Alias != nil {
		n = n.Alias
	}
	t.values, t.bytes = t.values+1, t.bytes+len(n.Value)
	switch {
	case depth > fsx.MaxDepth && len(n.Content) > 0:
		return fsx.TooDeep()
	case n.Kind == yaml.MappingNode && len(n.Content) > 2*maxKeys:
		return fsx.TooLarge(maxKeys, "keys in a mapping")
	case t.values > maxValues:
		return fsx.TooLarge(maxValues, "values")
	case t.bytes > maxBytes:
		return fsx.TooLarge(maxBytes, "bytes")
	}
	for _, inner := range n.Content {
		if err := t.add(inner, depth+1); err != nil {
			return err
		}
	}
	return nil
}

package config

import (
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// The decoder's time grows with the square of the number of keys, and of the parts of one.
const (
	maxKeyBytes = 256
	maxKeys     = 5000
	maxValues   = 50_000
)

// checkLimits refuses a file that would take long to decode. It stops at a
// syntax error, and leaves that to the decoder.
func checkLimits(file string, data []byte) error {
	var (
		parser unstable.Parser
		seen   tally
	)
	for parser.Reset(data); parser.NextExpression(); {
		if err := seen.add(parser.Expression(), 0); err != nil {
			key := parser.Expression().Key()
			key.Next()
			return fault.Usage("%s:%d: %w. Shorten the file", file, parser.Shape(key.Node().Raw).Start.Line, err)
		}
	}
	return nil
}

type tally struct{ keys, values int }

// add counts a node that lies in depth lists and inline tables.
func (t *tally) add(n *unstable.Node, depth int) error {
	switch n.Kind {
	case unstable.KeyValue, unstable.Table, unstable.ArrayTable:
		if err := t.addKey(n.Key()); err != nil || n.Kind != unstable.KeyValue {
			return err
		}
		return t.add(n.Value(), depth)
	case unstable.Array, unstable.InlineTable:
		if depth >= fsx.MaxDepth {
			return fsx.TooDeep()
		}
		for each := n.Children(); each.Next(); {
			if err := t.add(each.Node(), depth+1); err != nil {
				return err
			}
		}
	}
	if t.values++; t.values > maxValues {
		return fsx.TooLarge(maxValues, "values")
	}
	return nil
}

func (t *tally) addKey(parts unstable.Iterator) error {
	for length := -1; parts.Next(); {
		if length += len(".") + len(parts.Node().Data); length > maxKeyBytes {
			return fsx.TooLarge(maxKeyBytes, "bytes in a key")
		}
	}
	if t.keys++; t.keys > maxKeys {
		return fsx.TooLarge(maxKeys, "keys")
	}
	return nil
}

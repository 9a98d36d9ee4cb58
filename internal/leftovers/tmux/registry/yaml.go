package registry

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/janitor/janitor/internal/sys/fsx"
)

func readYAML(path string) ([]record, error) {
	data, err := fsx.ReadFile(path, maxBytes)
	if err != nil {
		return nil, err
	}
	return parseYAML(data)
}

// parseYAML reads every document, so that no row that says "running" is passed over.
func parseYAML(data []byte) ([]record, error) {
	data = fsx.CleanText(data)
	if err := checkMarks(data); err != nil {
		return nil, err
	}
	var (
		records []record
		seen    tally
	)
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err == nil {
			err = seen.add(&root, 0)
		}
		if err != nil {
			return nil, err
		}
		var doc struct {
			Sessions []yaml.Node `yaml:"tmux_sessions"`
		}
		if err := root.Decode(&doc); err != nil {
			return nil, misshapen(err, "a mapping with one list tmux_sessions")
		}
		for _, node := range doc.Sessions {
			records = append(records, func(path []string) (string, error) { return yamlField(node, path) })
		}
	}
}

func yamlField(node yaml.Node, path []string) (text string, _ error) {
	for _, key := range path {
		var fields map[string]yaml.Node
		if err := node.Decode(&fields); err != nil {
			return "", misshapen(err, "a mapping")
		}
		if node = fields[key]; node.IsZero() {
			return "", nil
		}
	}
	err := node.Decode(&text)
	return text, misshapen(err, "text")
}

// misshapen puts the decoder's list of type errors on one line.
func misshapen(err error, want string) error {
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		return fmt.Errorf("expected %s (%s)", want, wrong.Errors[0])
	}
	return err
}

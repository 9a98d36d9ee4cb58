package scripts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// These leave room for some 50,000 findings.
const (
	maxBaseline       = 64 << 20
	maxBaselineValues = 2_000_000
)

// baseline holds the number of places of each finding that is already known, by ID.
type baseline map[string]int

// has is false for something repeated that has gained a copy.
func (b baseline) has(f *report.Finding) bool {
	places, ok := b[f.ID]
	return ok && len(f.Source.Places) <= places
}

func readBaseline(ctx context.Context, name string) (baseline, error) {
	if name == "" {
		return baseline{}, nil
	}
	data, err := fsx.ReadStream(ctx, name, maxBaseline)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	var known baseline
	if err == nil {
		known, err = parseBaseline(data)
	}
	if err != nil {
		return nil, fault.Usage("cannot use the baseline %s: %w. Make one with: janitor audit scripts --format json --output FILE", name, err)
	}
	return known, nil
}

func parseBaseline(data []byte) (baseline, error) {
	data = fsx.CleanText(data)
	if err := fsx.CheckJSON(data, maxBaselineValues); err != nil {
		return nil, err
	}
	var saved struct {
		Schema   int
		Findings []struct {
			ID      string
			Details map[string]string
			Source  struct{ Places []report.Place }
		}
	}
	err := json.Unmarshal(data, &saved)
	switch {
	case saved.Schema > report.Schema:
		return nil, fmt.Errorf("it has schema %d, and this janitor knows only %d", saved.Schema, report.Schema)
	case err != nil:
		return nil, fmt.Errorf("it is not a JSON report (%w)", err)
	case saved.Schema < 1:
		return nil, errors.New(`it is not a JSON report (it has no "schema")`)
	}
	known := baseline{}
	for _, f := range saved.Findings {
		for id := range strings.FieldsSeq(f.Details[idsDetail]) {
			known[id] = 0
		}
		known[f.ID] = len(f.Source.Places)
	}
	return known, nil
}

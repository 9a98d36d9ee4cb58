package report

import (
	"bufio"
	"encoding/json"
	"fmt"
)

// writeJSON streams one finding a line, so that a huge report is never held twice.
func (r *Report) writeJSON(w *bufio.Writer) error {
	fmt.Fprintf(w, `{"schema":%d,"findings":[`, Schema)
	for i := range r.Findings {
		line, err := json.Marshal(&r.Findings[i])
		if err != nil {
			return err
		}
		if i > 0 {
			w.WriteByte(',')
		}
		w.WriteByte('\n')
		w.Write(line)
	}
	// The outer field hides the embedded one of the same name.
	rest := struct {
		Report
		Findings []Finding `json:"findings,omitempty"`
	}{Report: *r}
	rest.Errors, rest.Totals, rest.Kinds = orEmpty(r.Errors), orEmpty(r.Totals), orEmpty(r.Kinds)
	tail, err := json.Marshal(rest)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "\n],%s\n", tail[1:])
	return nil
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

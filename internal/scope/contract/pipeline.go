package contract

import (
	"encoding/json"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Files returns the paths that egg tries for a pipeline's contract, in its order.
// It once kept that of "issue-7" as 7.json.
func Files(pipeline string) []string {
	files := []string{Dir + pipeline + ".json"}
	if number, found := strings.CutPrefix(pipeline, "issue-"); found && strings.Trim(number, "0123456789") == "" {
		files = append(files, Dir+number+".json")
	}
	return files
}

// PipelineOf returns a contract's pipeline_id, or "" if it has none that can be read.
func PipelineOf(data []byte) string {
	var doc struct {
		ID string `json:"pipeline_id"`
	}
	if data = fsx.CleanText(data); fsx.CheckJSON(data, maxValues) != nil || json.Unmarshal(data, &doc) != nil {
		return ""
	}
	return doc.ID
}

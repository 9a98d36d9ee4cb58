package contract

import (
	"fmt"
	"strings"
	"testing"
)

func withPhases(phases string) string {
	return `{"current_phase": "implement", ` + phases + `}`
}

func phaseOf(id, status string, files ...string) string {
	return fmt.Sprintf(`{"id": %q, "status": %q, "tasks": [{"id": "t", "files_affected": ["%s"]}]}`, id, status, strings.Join(files, `","`))
}

func planOf(text, ids string) string {
	c, err := Parse([]byte(text))
	if err != nil {
		return err.Error()
	}
	chosen, entries, err := c.Plan(ids)
	if err != nil {
		return err.Error()
	}
	for _, e := range entries {
		chosen += " " + e.Pattern.String()
	}
	return chosen + "."
}

func TestPlan(t *testing.T) {
	two := withPhases(`"phases": [` + phaseOf("phase-1", "complete", "a") + ",\n" + phaseOf("phase-2", "in_progress", "b/c") + `]`)
	many := make([]string, MaxEntries+1)
	for i := range many {
		many[i] = fmt.Sprint("f", i)
	}
	for _, c := range []struct{ text, ids, want string }{
		{two, "", "phase-2 b/*."},
		{"\ufeff" + strings.ReplaceAll(two, "\n", "\r\n") + "\r\n\r\n", "", "phase-2 b/*."},
		{two, "slice-1", "phase-1 a."},
		{two, "phase-3", `no phase "phase-3"`},
		{strings.Replace(two, "in_progress", "pending", 1), "", "phase-1,phase-2 a b/*."},
		{strings.Replace(two, `"phases"`, `"slices": [`+phaseOf("slice-1", "", "s")+`], "phases"`, 1), "", "slice-1 s."},
		{withPhases(`"phases": [` + phaseOf("p", "", many[1:]...) + `]`), "", "f1000."},
		{withPhases(`"phases": [` + phaseOf("p", "", many...) + `]`), "", "1001 entries"},
		{strings.Replace(two, `["b/c"]`, `"b/c"`, 1), "", "line 2, column"},
		{strings.Replace(two, `"b/c"`, `null`, 1), "", "phases[1].tasks[0].files_affected[0]"},
		{strings.Replace(two, "implement", "implemnt", 1), "", `current_phase is "implemnt"`},
		{"null", "", "current_phase"},
		{"[]", "", "array where an object belongs"},
		{"", "", "line 1, column 1"},
	} {
		if got := planOf(c.text, c.ids); !strings.Contains(got, c.want) {
			t.Errorf("%.200s with %q gives %.200q, want %q", c.text, c.ids, got, c.want)
		}
	}
}

func TestImplementing(t *testing.T) {
	for _, c := range []struct {
		stage, status string
		want          bool
	}{
		{"Implement", "pending", true}, {"refine", "pending", true}, {"plan", "pending", false}, {"apply", "", false},
		{"plan", "complete", true}, {" apply", "In_Progress", true}, {"pr", "complete", false}, {"pr", "in_progress", true},
	} {
		got, err := Parse(fmt.Appendf(nil, `{"current_phase": %q, "slices": [%s]}`, c.stage, phaseOf("slice-1", c.status, "a")))
		if err != nil || got.Implementing() != c.want {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
	if got, err := Parse([]byte(`{"current_phase": "refine", "slices": [{"id": "slice-1"}]}`)); err != nil || got.Implementing() {
		t.Errorf("with no files: got %+v, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(withPhases(`"phases": [` + phaseOf("phase-1", "in_progress", "a/b", "[c]*") + `]`))
	f.Add("\xff\xfe{\x00")
	f.Fuzz(func(t *testing.T, text string) {
		_ = PipelineOf([]byte(text))
		if c, err := Parse([]byte(text)); err == nil {
			_, entries, _ := c.Plan("")
			for _, e := range entries {
				if shown := e.Pattern.String(); strings.HasPrefix(shown, "/") || strings.Contains("/"+shown+"/", "/../") {
					t.Errorf("%q leaves the repository", shown)
				}
			}
		}
	})
}

package report

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID      string     `json:"id"`
	Short   sarifText  `json:"shortDescription"`
	Full    *sarifText `json:"fullDescription,omitempty"`
	Default struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
	Properties struct {
		Tags []string `json:"tags"`
	} `json:"properties"`
}

type sarifResult struct {
	RuleID       string            `json:"ruleId"`
	RuleIndex    int               `json:"ruleIndex"`
	Level        string            `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations"`
	Related      []sarifLocation   `json:"relatedLocations,omitempty"`
	Fingerprints map[string]string `json:"fingerprints"`
	Partial      map[string]string `json:"partialFingerprints"`
	Properties   sarifProperties   `json:"properties"`
}

type sarifProperties struct {
	Kind     string   `json:"kind"`
	Area     string   `json:"area"`
	Severity Severity `json:"severity"`
	Effort   Effort   `json:"effort"`
	Verdict  Verdict  `json:"verdict,omitempty"`
	Action   Action   `json:"action,omitempty"`
	Repo     string   `json:"repo,omitempty"`
	Size     int64    `json:"size,omitempty"`
	Age      int64    `json:"ageSeconds,omitempty"`
}

type sarifLocation struct {
	ID       int            `json:"id,omitempty"`
	Physical *sarifPhysical `json:"physicalLocation"`
	Logical  []sarifLogical `json:"logicalLocations,omitempty"`
}

type sarifPhysical struct {
	Artifact struct {
		URI  string `json:"uri"`
		Base string `json:"uriBaseId,omitempty"`
	} `json:"artifactLocation"`
	Region struct {
		StartLine int `json:"startLine"`
	} `json:"region,omitzero"`
}

type sarifLogical struct {
	Name string `json:"fullyQualifiedName"`
	Kind string `json:"kind"`
}

type sarifNotice struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

// writeSARIF streams one result a line, so that a huge report is never held twice.
func (r *Report) writeSARIF(w *bufio.Writer, opts Options) error {
	var run struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version,omitempty"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations [1]struct {
			Successful bool          `json:"executionSuccessful"`
			Notices    []sarifNotice `json:"toolExecutionNotifications,omitempty"`
		} `json:"invocations"`
	}
	driver, invocation := &run.Tool.Driver, &run.Invocations[0]
	driver.Name, driver.Version, driver.Rules = "janitor", opts.Version, []sarifRule{}
	ruleIndex := map[string]int{}
	for i := range r.Findings {
		f := &r.Findings[i]
		if _, seen := ruleIndex[f.Rule]; !seen {
			ruleIndex[f.Rule], driver.Rules = len(driver.Rules), append(driver.Rules, r.newSARIFRule(f))
		}
	}
	invocation.Successful = !r.Incomplete()
	for _, e := range r.Errors {
		invocation.Notices = append(invocation.Notices, sarifNotice{"error", sarifMessage(e.Kind + ": " + e.Message)})
	}
	head, err := json.Marshal(run)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, `{"$schema":%q,"version":"2.1.0","runs":[%s,"results":[`, sarifSchema, head[:len(head)-1])
	for i, f := range r.Findings {
		f.identify()
		line, err := json.Marshal(r.newSARIFResult(&f, ruleIndex[f.Rule]))
		if err != nil {
			return err
		}
		if i > 0 {
			w.WriteByte(',')
		}
		w.WriteByte('\n')
		w.Write(line)
	}
	w.WriteString("\n]}]}\n")
	return nil
}

func (r *Report) newSARIFRule(f *Finding) sarifRule {
	rule := sarifRule{ID: f.Rule, Short: sarifMessage(strings.ReplaceAll(f.Rule, "-", " "))}
	rule.Default.Level, rule.Properties.Tags = sarifLevel(f.Severity), []string{r.area(f)}
	impact := r.About[f.Kind].Impact
	if f.Source != nil {
		impact = f.Source.Impact
	}
	if impact != "" && f.Verdict != Foreign {
		rule.Full = new(sarifMessage(impact))
	}
	return rule
}

func (r *Report) newSARIFResult(f *Finding, ruleIndex int) sarifResult {
	text := cmp.Or(f.Reason, f.Rule)
	if f.Line == 0 && f.Target != "" {
		text = f.Target + ": " + text
	}
	if f.Fix != "" {
		text = strings.TrimSuffix(text, ".") + ". Fix: " + f.Fix
	}
	// Some consumers match results by the one field, and some by the other.
	prints := map[string]string{"janitor/v1": f.ID}
	result := sarifResult{
		RuleID: f.Rule, RuleIndex: ruleIndex, Level: sarifLevel(f.Severity), Message: sarifMessage(text),
		Locations: []sarifLocation{r.sarifPlace(f)}, Fingerprints: prints, Partial: prints,
		Properties: sarifProperties{f.Kind, r.area(f), f.Severity, f.Effort, f.Verdict, f.Action, f.Repo, f.Size, f.Age},
	}
	if f.Source != nil {
		for i, p := range f.Source.Places {
			if p != (Place{f.Target, f.Line}) {
				result.Related = append(result.Related, sarifLocation{ID: i + 1, Physical: sarifFile(p.Target, p.Line)})
			}
		}
	}
	return result
}

// sarifPlace always has a physical location: GitHub refuses a whole file for one
// result without it. What is no file gets a path that names no file.
func (r *Report) sarifPlace(f *Finding) sarifLocation {
	standIn := ".janitor/" + f.Kind
	switch about := r.About[f.Kind]; {
	case f.Target == "":
		return sarifLocation{Physical: sarifFile(standIn, 0)}
	case f.Source != nil || about.InRepo || path.IsAbs(f.Target) && !about.Memory:
		return sarifLocation{Physical: sarifFile(f.Target, f.Line)}
	}
	return sarifLocation{Physical: sarifFile(standIn+path.Clean("/"+f.Target), 0), Logical: []sarifLogical{{f.Target, "resource"}}}
}

func sarifFile(name string, line int) *sarifPhysical {
	var p sarifPhysical
	// A colon would make the start of a relative path a scheme.
	p.Artifact.URI = strings.ReplaceAll((&url.URL{Path: name}).EscapedPath(), ":", "%3A")
	if path.IsAbs(name) {
		p.Artifact.URI = "file://" + p.Artifact.URI
	} else {
		p.Artifact.Base = "%SRCROOT%"
	}
	p.Region.StartLine = max(line, 0)
	return &p
}

// sarifMessage keeps text from being read as a placeholder or a link.
func sarifMessage(text string) sarifText {
	text = strings.ReplaceAll(strings.ReplaceAll(human.Escape(text), "{", "{{"), "}", "}}")
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	return sarifText{text}
}

func sarifLevel(s Severity) string {
	switch s {
	case High:
		return "error"
	case Medium:
		return "warning"
	}
	return "note"
}

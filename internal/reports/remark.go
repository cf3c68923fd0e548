package reports

import (
	"encoding/json"
	"fmt"
)

// A Level says how sure a remark is that something is wrong.
type Level string

const (
	// Error is certain from the input, and fails the check.
	Error Level = "error"
	// Warning depends on what the input does not show, and fails only a strict check.
	Warning Level = "warning"
	// Note never fails.
	Note Level = "note"
)

// TopicNotChecked is the topic of a remark that says what was not looked at.
const TopicNotChecked = "not checked"

// A Remark is one thing to know about a manifest, or about an input as a whole.
type Remark struct {
	Level Level `json:"level,omitempty"`
	// Topic is a word or two, such as refused, lost, defaulted or placement.
	Topic string `json:"topic"`
	Field string `json:"field,omitempty"`
	// File is as the user would name it. Line is 0 if the remark is about a whole file or folder.
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
	// PathInRepository is the file's path from the root of its Git checkout, if it is in one.
	PathInRepository string `json:"pathInRepository,omitempty"`
	// Fix says what to do about it.
	Fix string `json:"fix,omitempty"`
	// Source is the user's own text around the line.
	Source Excerpt `json:"source,omitzero"`
	// Diff is YAML whose lines start with a space, a plus or a minus, for what the server adds or changes, or for the edit that cures it.
	Diff string `json:"diff,omitempty"`
	// Waiver is the user's reason for accepting an error or a warning, which then fails nothing.
	Waiver string `json:"waiver,omitempty"`

	// storedWithoutLevel lets a remark of the first results be written again as it was read.
	storedWithoutLevel bool
}

// An Excerpt is some lines of a file.
type Excerpt struct {
	FirstLine int    `json:"firstLine"`
	Text      string `json:"text"`
}

// NeedsAction reports whether the remark is an error or a warning that is not waived.
func (r Remark) NeedsAction() bool { return r.Waiver == "" && (r.Level == Error || r.Level == Warning) }

// Fails reports whether the remark fails a check.
func (r Remark) Fails(strict bool) bool { return r.NeedsAction() && (strict || r.Level == Error) }

// Place is the file, with the line if there is one.
func (r Remark) Place() string {
	if r.Line == 0 {
		return r.File
	}
	return fmt.Sprintf("%s:%d", r.File, r.Line)
}

func (r Remark) String() string {
	text := fmt.Sprintf("%s: %s: %s", r.Level, r.Topic, r.Text)
	if r.Waiver != "" {
		text = fmt.Sprintf("waived %s (%s)", text, r.Waiver)
	}
	if r.File == "" {
		return text
	}
	return r.Place() + ": " + text
}

// remarkFields is a Remark without its methods, so that encoding one does not recurse.
type remarkFields Remark

// A storedRemark is a remark in result.json, where the first results had "finding" and no level.
type storedRemark struct {
	remarkFields
	Finding bool `json:"finding"`
}

func (r Remark) MarshalJSON() ([]byte, error) {
	stored := storedRemark{remarkFields: remarkFields(r), Finding: r.Fails(false)}
	if r.storedWithoutLevel {
		stored.Level = ""
	}
	return json.Marshal(stored)
}

func (r *Remark) UnmarshalJSON(data []byte) error {
	var stored storedRemark
	err := json.Unmarshal(data, &stored)
	if err != nil {
		return err
	}
	*r = Remark(stored.remarkFields)
	r.storedWithoutLevel = r.Level == ""
	if r.Level == "" && stored.Finding {
		r.Level = Error
	}
	if r.Level == "" {
		r.Level = Note
	}
	return nil
}

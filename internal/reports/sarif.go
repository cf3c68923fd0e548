package reports

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strings"
)

// These are the parts of SARIF 2.1.0 that odhsim fills in.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name           string      `json:"name"`
		Version        string      `json:"version,omitempty"`
		InformationURI string      `json:"informationUri"`
		Rules          []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool                `json:"executionSuccessful"`
		Notifications       []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   Level     `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifResult struct {
		RuleID       string             `json:"ruleId"`
		Level        Level              `json:"level"`
		Message      sarifText          `json:"message"`
		Locations    []sarifLocation    `json:"locations"`
		Fingerprints map[string]string  `json:"partialFingerprints"`
		Suppressions []sarifSuppression `json:"suppressions,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
	}
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// sarifBrackets keeps a message such as containers[0](x) from being read as a link.
var sarifBrackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

// WriteSARIF writes the errors and warnings for code scanning. What was not checked is among the tool's notifications.
func (r *Result) WriteSARIF(w io.Writer) error {
	driver := sarifDriver{Name: "odhsim", Version: r.Odhsim, InformationURI: "https://github.com/odhsim/odhsim", Rules: []sarifRule{}}
	run := sarifRun{Invocations: []sarifInvocation{r.sarifInvocation()}, Results: []sarifResult{}}
	for _, a := range r.allAnnotations() {
		rule := sarifRule{ID: a.rule(), ShortDescription: sarifText{Text: a.Topic}}
		if !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		run.Results = append(run.Results, a.sarifResult())
	}
	run.Tool.Driver = driver
	return writeJSON(w, sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}})
}

func (r *Result) sarifInvocation() sarifInvocation {
	invocation := sarifInvocation{ExecutionSuccessful: r.Incomplete == ""}
	notify := func(level Level, text string) {
		if text != "" {
			invocation.Notifications = append(invocation.Notifications, sarifNotification{Level: level, Message: sarifText{Text: text}})
		}
	}
	notify(Error, r.Incomplete)
	notify(Note, r.JudgedBy())
	for _, omission := range r.omissions() {
		notify(Note, omission)
	}
	return invocation
}

func (a annotation) sarifResult() sarifResult {
	var location sarifLocation
	location.Physical.Artifact.URI = (&url.URL{Path: cmp.Or(a.path(), ".")}).String()
	location.Physical.Region.StartLine = max(a.Line, 1)
	result := sarifResult{
		RuleID:       a.rule(),
		Level:        a.Level,
		Message:      sarifText{Text: sarifBrackets.Replace(a.message())},
		Locations:    []sarifLocation{location},
		Fingerprints: map[string]string{"odhsim/v1": a.fingerprint},
	}
	if a.Waiver != "" {
		result.Suppressions = []sarifSuppression{{Kind: "external", Justification: a.Waiver}}
	}
	return result
}

package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

// CertificateVersion is the version of the format that is written. Version 1 lacks the runs of each check, and is read too.
const CertificateVersion = 2

// A Claim says what is being certified, and how to do it again.
type Claim struct {
	Name       string   `json:"name"`
	Release    string   `json:"version"`
	Contact    string   `json:"contact,omitempty"`
	Implements []string `json:"implements"`
	Supports   []string `json:"supportedFeatures"`
	// SelfTest is set when odhsim's own reference was the target.
	SelfTest bool `json:"selfTest"`
	// Binaries and CRDs hold digests, by name.
	Binaries map[string]string `json:"binaries"`
	CRDs     map[string]string `json:"crds"`
	// Images and Bundle do too, for a target that has them.
	Images map[string]string `json:"images,omitempty"`
	Bundle map[string]string `json:"bundle,omitempty"`
	// Waivers hold reasons, by check.
	Waivers map[string]string `json:"waivers,omitempty"`

	Setting Setting `json:"environment"`
}

// A Setting is what a target was judged by, and on.
type Setting struct {
	Odhsim          string   `json:"odhsim"`
	Suite           string   `json:"suite"`
	Kubernetes      string   `json:"kubernetes"`
	OpenShift       string   `json:"openshift,omitempty"`
	Fleet           string   `json:"fleet"`
	Flavour         string   `json:"flavour"`
	PlatformRelease string   `json:"platformRelease"`
	KMMRelease      string   `json:"kmmRelease,omitempty"`
	Seed            int64    `json:"seed"`
	Simulated       []string `json:"simulated"`
	Reproduce       string   `json:"reproduce"`
}

// A Grade is the verdict on a profile, or on all of them.
type Grade string

// The grades.
const (
	Success Grade = "success"
	Partial Grade = "partial"
	// Incomplete means that nothing failed, but a required check was not run.
	Incomplete Grade = "incomplete"
	Failure    Grade = "failure"
)

var gradeVerdicts = map[Grade]string{
	Success:    "Conformant",
	Partial:    "Partly conformant",
	Incomplete: "Incomplete",
	Failure:    "Not conformant",
}

// The outcomes that only a certificate has.
const (
	// NotRun is where every check starts. It stays there if it came to no verdict.
	NotRun Outcome = "not run"
	// Waived is a failure that has been excused.
	Waived Outcome = "waived"
)

// A Certificate is a claim with its verdict and its evidence.
type Certificate struct {
	Version  int       `json:"version"`
	Kind     string    `json:"kind"`
	Notice   string    `json:"about"`
	Date     time.Time `json:"date"`
	Result   Grade     `json:"result"`
	Claim    Claim     `json:"implementation"`
	Profiles []Profile `json:"profiles"`
	Checks   []Check   `json:"supportingEvidence"`
}

// A Profile is the verdict on one area.
type Profile struct {
	Name     string `json:"name"`
	Result   Grade  `json:"result"`
	Core     Tally  `json:"core"`
	Extended Tally  `json:"extended"`
	// Provisional checks decide nothing.
	Provisional Tally    `json:"provisional"`
	Defects     []string `json:"defects,omitempty"`
}

// A Tally counts the checks that passed, and names the others.
type Tally struct {
	Passed  int      `json:"passed"`
	Failed  []string `json:"failed,omitempty"`
	Skipped []string `json:"skipped,omitempty"`
	Waived  []string `json:"waived,omitempty"`
	NotRun  []string `json:"notRun,omitempty"`
}

// A Check is one piece of evidence. Its outcome is passed, failed, skipped, waived or not run.
type Check struct {
	// ID stays the same from one suite to the next. A waiver takes it, or the name.
	ID          string   `json:"id,omitempty"`
	Name        string   `json:"check"`
	Requirement string   `json:"requirement"`
	Outcome     Outcome  `json:"outcome"`
	Defects     []string `json:"defects,omitempty"`
	Note        string   `json:"note,omitempty"`
	// Runs says how often each part of it came to a verdict: a scenario, a comparison, a load's rounds, or each invariant.
	Runs map[string]int `json:"runs,omitempty"`
}

func (t Tally) String() string {
	parts := []string{fmt.Sprint(t.Passed, " passed")}
	add := func(outcome Outcome, names []string) {
		if len(names) > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", len(names), outcome))
		}
	}
	add(Failed, t.Failed)
	add(Skipped, t.Skipped)
	add(Waived, t.Waived)
	add(NotRun, t.NotRun)
	if len(parts) == 1 && t.Passed == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}

// Write writes the certificate as YAML, the same bytes every time.
func (c *Certificate) Write(w io.Writer) error {
	text, err := yaml.Marshal(c)
	if err != nil {
		return fmt.Errorf("encoding the certificate: %w", err)
	}
	_, err = w.Write(text)
	return err
}

// WriteText writes the verdict on each profile, and on the whole.
func (c *Certificate) WriteText(w io.Writer) {
	var text strings.Builder
	for _, p := range c.Profiles {
		fmt.Fprintf(&text, "  %-11s %-10s core: %s; extended: %s", p.Name, p.Result, p.Core, p.Extended)
		if len(p.Defects) > 0 {
			fmt.Fprintf(&text, " (%s)", strings.Join(p.Defects, ", "))
		}
		fmt.Fprintln(&text)
		notPassed := slices.Concat(p.Core.Failed, p.Extended.Failed, p.Core.NotRun, p.Extended.NotRun)
		for _, check := range c.Checks {
			if check.Note != "" && slices.Contains(notPassed, check.Name) {
				fmt.Fprintf(&text, "    %s: %s\n", check.Name, check.Note)
			}
		}
	}
	kind := "Self-issued certificate"
	if c.Claim.SelfTest {
		kind = "Self-test"
	}
	fmt.Fprintf(&text, "%s of %s %s: %s\n", kind, c.Claim.Name, c.Claim.Release, c.Result)
	fmt.Fprint(w, Printable(text.String()))
}

// ReadCertificate refuses unknown fields, which no verdict would cover.
func ReadCertificate(data []byte) (*Certificate, error) {
	certificate := &Certificate{}
	err := yaml.UnmarshalStrict(data, certificate)
	return certificate, err
}

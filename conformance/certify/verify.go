package certify

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/sim/manifest"
)

// ErrOtherSuite means that only the odhsim that issued a certificate knows which checks it needs.
var ErrOtherSuite = errors.New("it was issued with another suite")

// Parse reads a certificate.
func Parse(name string, data []byte) (*reports.Certificate, error) {
	value, err := manifest.Value(name, string(data))
	if err != nil {
		return nil, err
	}
	if fields, _ := value.(map[string]any); fields["kind"] != certificateKind {
		return nil, fmt.Errorf("%s is not an odhsim certificate", name)
	} else if fields["version"] != int64(reports.CertificateVersion) {
		return nil, fmt.Errorf("%s has format version %v, and this odhsim reads %d", name, fields["version"], reports.CertificateVersion)
	}
	certificate, err := reports.ReadCertificate(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return certificate, nil
}

// Verify checks that a certificate has evidence for every required check, and that its verdicts follow from that.
func Verify(certificate *reports.Certificate) error {
	claim := certificate.Claim
	if claim.Setting.Suite != suiteDigest() {
		return fmt.Errorf("%w: verify it with odhsim %s", ErrOtherSuite, claim.Setting.Odhsim)
	}
	checks, err := required(claim)
	if err != nil {
		return err
	}
	var evidence []reports.Check
	for _, c := range checks {
		i := slices.IndexFunc(certificate.Checks, func(given reports.Check) bool { return given.ID == c.name && given.Requirement == c.ID })
		if i < 0 {
			return fmt.Errorf("the required check %q is missing", c.name)
		}
		given := certificate.Checks[i]
		if _, waived := claim.Waivers[c.name]; waived && given.Outcome == reports.Passed || !waived && given.Outcome == reports.Waived {
			return fmt.Errorf("the check %q does not fit the waivers", c.name)
		} else if given.Outcome == reports.Passed && len(given.Defects) > 0 {
			return fmt.Errorf("the check %q both passes and shows a defect", c.name)
		}
		evidence = append(evidence, given)
	}
	overall, profiles := grade(claim, checks, evidence)
	switch {
	case len(checks) == 0:
		return errors.New("it claims to implement nothing")
	case len(evidence) != len(certificate.Checks):
		return errors.New("it has evidence for checks that its claim does not call for")
	case !reflect.DeepEqual(profiles, certificate.Profiles):
		return errors.New("the profiles' results and totals do not follow from the evidence")
	case overall != certificate.Result:
		return fmt.Errorf("its result is %s, and the evidence gives %s", certificate.Result, overall)
	case certificate.Notice != notice(claim):
		return errors.New("its notice has been changed")
	}
	return nil
}

package certify

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// Parse reads a certificate.
func Parse(name string, data []byte) (*reports.Certificate, error) {
	value, err := manifest.Value(name, string(data))
	if err != nil {
		return nil, err
	}
	fields, _ := value.(map[string]any)
	if fields["kind"] != certificateKind {
		return nil, fmt.Errorf("%s is not an odhsim certificate", name)
	}
	version, _ := fields["version"].(int64)
	if version < 1 || version > reports.CertificateVersion {
		return nil, fmt.Errorf("%s has format version %v, and this odhsim reads 1 to %d",
			name, fields["version"], reports.CertificateVersion)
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
	all, err := suiteWithDigest(claim.Setting.Suite)
	if err != nil {
		return fmt.Errorf("%w: verify it with odhsim %s", err, claim.Setting.Odhsim)
	}
	checks := required(all, claim)
	var evidence []reports.Check
	for _, c := range checks {
		i := slices.IndexFunc(certificate.Checks, func(given reports.Check) bool {
			return given.Name == c.Name && given.Requirement == c.Requirement
		})
		if i < 0 {
			return fmt.Errorf("the required check %q is missing", c.Name)
		}
		err := c.verify(certificate.Checks[i], claim)
		if err != nil {
			return fmt.Errorf("the check %q %w", c.Name, err)
		}
		evidence = append(evidence, certificate.Checks[i])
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

// verify says what is wrong with one piece of evidence, as the end of a sentence.
func (c check) verify(given reports.Check, claim reports.Claim) error {
	_, waived := c.waiverIn(claim)
	passed := given.Outcome == reports.Passed
	switch {
	case waived && passed, !waived && given.Outcome == reports.Waived:
		return errors.New("does not fit the waivers")
	case passed && len(given.Defects) > 0:
		return errors.New("both passes and shows a defect")
	case passed && slices.ContainsFunc(c.Parts, func(part string) bool { return given.Runs[part] < 1 }):
		return errors.New("passes, although a part of it was not run")
	}
	return nil
}

// Caveat says what a sound certificate of an earlier suite does not show, or is empty.
func Caveat(certificate *reports.Certificate) string {
	switch {
	case certificate.Version == 1:
		return "It is from an earlier suite, whose invariants could pass without having run: certify again to have them checked."
	case certificate.Claim.Setting.Suite != suiteDigest():
		return "It is from an earlier suite, and was verified against that suite's checks."
	}
	return ""
}

// VerifyFile checks the signature and the content of a certificate, or of the one in a folder. It returns what is known of who
// issued it. An error is a Rejection, unless the certificate could not be checked.
func VerifyFile(path, publicKeyFile string) (certificate *reports.Certificate, origin string, err error) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		path = filepath.Join(path, reports.CertificateFile)
	}
	data, err := manifest.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	origin, err = checkSignature(path, data, publicKeyFile)
	if err != nil {
		return nil, "", err
	}
	certificate, err = Parse(path, data)
	if err != nil {
		return nil, "", err
	}
	err = Verify(certificate)
	if errors.Is(err, ErrUnknownSuite) {
		return nil, "", fmt.Errorf("%s cannot be checked here, since %w", path, err)
	}
	if err != nil {
		return nil, "", Rejection{err}
	}
	return certificate, origin, nil
}

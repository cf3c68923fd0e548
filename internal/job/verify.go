package job

import (
	"errors"
	"fmt"

	"github.com/odhsim/odhsim/internal/certify"
	"github.com/odhsim/odhsim/internal/reports"
)

// Verify checks a certificate, or the one in a folder, and prints what it finds.
func (j *Job) Verify(path, publicKeyFile string) error {
	certificate, origin, err := certify.VerifyFile(path, publicKeyFile)
	if errors.As(err, new(certify.Rejection)) {
		fmt.Fprintln(j.Stdout, "Rejected:", reports.Printable(err.Error()))
		return ErrFindings
	}
	if err != nil {
		return err
	}
	certificate.WriteText(j.Stdout)
	fmt.Fprintln(j.Stdout, "No required check is missing, and the totals follow from the evidence.", origin)
	if caveat := certify.Caveat(certificate); caveat != "" {
		fmt.Fprintln(j.Stdout, caveat)
	}
	return nil
}

package certify

import (
	"errors"
	"fmt"
	"time"

	"github.com/odhsim/odhsim/internal/reports"
)

const (
	certificateKind = "ConformanceReport"
	selfIssued      = "This report is self-issued: whoever ran odhsim made it. It is not a certification by Red Hat or any other vendor."
	selfTest        = "This is a self-test of odhsim's own reference, and says nothing about any product. "
)

func notice(claim reports.Claim) string {
	if claim.SelfTest {
		return selfTest + selfIssued
	}
	return selfIssued
}

// isWhole reports whether a result is of certify, is no single shard, and ran to its end with no error.
func isWhole(result *reports.Result) bool {
	ranToItsEnd := result.Incomplete == "" && result.Count(reports.Errored) == 0
	fullCampaign := result.Campaign != nil && result.Campaign.Rounds >= CampaignRounds
	return result.Claim != nil && result.Shard == nil && ranToItsEnd && (fullCampaign || isModule(*result.Claim))
}

// Issue returns the certificate for a whole, complete result of certify.
func Issue(result *reports.Result) (*reports.Certificate, error) {
	if !isWhole(result) {
		return nil, errors.New("only a whole and complete run of certify gives a certificate")
	}
	claim := *result.Claim
	if claim.Setting.Suite != suiteDigest() {
		return nil, fmt.Errorf("the result is from another suite: use odhsim %s", claim.Setting.Odhsim)
	}
	all, err := catalogue()
	if err != nil {
		return nil, err
	}
	certificate := &reports.Certificate{
		Version: reports.CertificateVersion,
		Kind:    certificateKind,
		Notice:  notice(claim),
		Date:    result.Started.UTC().Truncate(time.Second),
		Claim:   claim,
	}
	checks := required(all, claim)
	for _, c := range checks {
		evidence := c.evidenceIn(result)
		reason, waived := c.waiverIn(claim)
		if waived {
			applyWaiver(&evidence, reason, c.intermittent())
		}
		certificate.Checks = append(certificate.Checks, evidence)
	}
	certificate.Result, certificate.Profiles = grade(claim, checks, certificate.Checks)
	return certificate, nil
}

// applyWaiver fails a check that no longer needs its waiver. One pass of an intermittent check does not show that.
func applyWaiver(evidence *reports.Check, reason string, intermittent bool) {
	if evidence.Outcome == reports.Passed && !intermittent {
		evidence.Outcome = reports.Failed
		evidence.Note = "it passes, so its waiver is no longer needed: remove the waiver"
		return
	}
	evidence.Outcome = reports.Waived
	evidence.Note = reason
}

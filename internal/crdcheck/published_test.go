package crdcheck_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/crdcheck"
)

// The digests are of upstream's spec.versions, without descriptions, as JSON with sorted keys.
func TestSchemasAreThePublishedOnes(t *testing.T) {
	published := map[string]string{
		"DataScienceCluster":  "f90cbe50e9eb4857",
		"DSCInitialization":   "5573819a3b22d127",
		"HardwareProfile":     "6c03e200d6171816",
		"Operator":            "4ee0d905d80a13a0",
		"PreflightValidation": "bf80376ddb1afbd8",
	}
	crds, err := crdcheck.Published(release.Baseline(), api.ODH)
	if err != nil || len(crds) != len(published) {
		t.Fatal(len(crds), err)
	}
	for _, crd := range crds {
		var versions any
		if err := api.Reshape(crd.Spec.Versions, &versions); err != nil {
			t.Fatal(err)
		}
		hash := sha256.New()
		encoder := json.NewEncoder(hash)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(versions); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%.8x", hash.Sum(nil)); got != published[crd.Spec.Names.Kind] {
			t.Errorf("%s has digest %s", crd.Name, got)
		}
	}
}

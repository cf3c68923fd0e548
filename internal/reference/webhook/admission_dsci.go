package webhook

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	dsciv2 "github.com/odhsim/odhsim/internal/api/dscinitialization/v2"
	"github.com/odhsim/odhsim/internal/defects"
)

func (g guard) notInUse(ctx context.Context, request admission.Request, _ *unstructured.Unstructured) (string, error) {
	if request.Operation != admissionv1.Delete {
		return "", nil
	}
	users, err := g.listLive(ctx, api.DataScienceCluster.GroupKind())
	if len(users) == 0 {
		return "", err
	}
	return fmt.Sprintf("Cannot delete DSCInitialization %s object when DataScienceCluster object still exists", request.Kind.Version), nil
}

func (g guard) readable(_ context.Context, _ admission.Request, dsci *unstructured.Unstructured) (string, error) {
	unreadable := api.Reshape(dsci.Object, &dsciv2.DSCInitialization{})
	if unreadable == nil {
		return "", nil
	}
	if g.Release.Has(dsciValidation) {
		return "", undecodable{unreadable}
	}
	if g.Defects.Hit(defects.UnreadableAdmitted, "the DSCInitialization is admitted, but %v", unreadable) {
		return "", nil
	}
	return "the operator could not read this object: " + unreadable.Error(), nil
}

func (g guard) bundleIsPEM(_ context.Context, _ admission.Request, dsci *unstructured.Unstructured) (string, error) {
	bundle := api.Text(dsci, "spec", "trustedCABundle", "customCABundle")
	if g.Release.Has(dsciValidation) {
		managed := api.Text(dsci, "spec", "trustedCABundle", stateField) == string(common.Managed)
		if fault := faultInBundle(bundle); managed && fault != "" {
			return "invalid customCABundle: " + fault, nil
		}
		return "", nil
	}
	if strings.TrimSpace(bundle) == "" {
		return "", nil
	}
	holdsCertificate := x509.NewCertPool().AppendCertsFromPEM([]byte(strings.TrimSpace(bundle)))
	if holdsCertificate || g.Defects.Hit(defects.AnyTextAsBundle, "spec.trustedCABundle.customCABundle holds no certificate") {
		return "", nil
	}
	return "spec.trustedCABundle.customCABundle must hold certificates in PEM", nil
}

// faultInBundle says, in upstream's words, why a text is neither empty nor made of certificates alone.
func faultInBundle(bundle string) string {
	var blocks []*pem.Block
	block, rest := pem.Decode([]byte(bundle))
	for block != nil {
		blocks = append(blocks, block)
		block, rest = pem.Decode(rest)
	}
	for i, block := range blocks {
		if block.Type != "CERTIFICATE" {
			return fmt.Sprintf("PEM block %d has type %q, expected CERTIFICATE", i+1, block.Type)
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return fmt.Sprintf("PEM block %d is not a valid certificate: %v", i+1, err)
		}
	}
	switch {
	case len(blocks) == 0 && bundle != "":
		return "no valid PEM blocks found in customCABundle"
	case len(bytes.TrimSpace(rest)) > 0:
		return fmt.Sprintf("trailing non-PEM data after %d valid certificate block(s)", len(blocks))
	}
	return ""
}

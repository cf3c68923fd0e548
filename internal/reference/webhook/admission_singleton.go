package webhook

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// notInUseInAnyVersion is notInUse for a webhook that serves every version, and so names none.
func (g guard) notInUseInAnyVersion(ctx context.Context, request admission.Request, obj *unstructured.Unstructured) (string, error) {
	denial, err := g.notInUse(ctx, request, obj)
	if denial == "" {
		return "", err
	}
	return "Cannot delete DSCInitialization object when DataScienceCluster object still exists", nil
}

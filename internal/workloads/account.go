package workloads

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// authAnnotations ask the notebook controller for a proxy in front of a Notebook. The second is the name before 3.0.
var authAnnotations = []string{"notebooks.opendatahub.io/inject-auth", "notebooks.opendatahub.io/inject-oauth"}

// supplyAccount makes the service account that the real controller makes for a Notebook with a proxy. The dashboard's
// Notebooks name that account, and admission refuses their pods without it.
func supplyAccount(ctx context.Context, c client.Client, workload *unstructured.Unstructured) error {
	if workload.GetKind() != api.Notebook.Kind.Kind {
		return nil
	}
	for _, annotation := range authAnnotations {
		if workload.GetAnnotations()[annotation] != "true" {
			continue
		}
		account := api.Object(api.Kind("v1", "ServiceAccount"), workload.GetNamespace(), workload.GetName())
		account.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(workload, workload.GroupVersionKind())})
		return client.IgnoreAlreadyExists(c.Create(ctx, account))
	}
	return nil
}

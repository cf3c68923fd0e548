package testbed

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
)

// Operands finds the Deployments that the platform's operator has made.
var Operands = func() await.Query {
	selector, _ := labels.Parse(api.PartOfLabel)
	return await.Query{Kind: api.Deployment, Labels: selector}
}()

// OperandsOf finds the Deployments of one component.
func OperandsOf(component api.Component) await.Query {
	return await.Query{Kind: api.Deployment, Labels: labels.Set{api.PartOfLabel: component.Name()}.AsSelector()}
}

// Available complains of a Deployment whose pods are not all ready.
func Available(deployments []unstructured.Unstructured) error {
	for _, deployment := range deployments {
		wanted, _, _ := unstructured.NestedInt64(deployment.Object, "spec", "replicas")
		ready, _, _ := unstructured.NestedInt64(deployment.Object, "status", "readyReplicas")
		if ready != wanted || deployment.GetDeletionTimestamp() != nil {
			return fmt.Errorf("%s has %d of %d pods ready", deployment.GetName(), ready, wanted)
		}
	}
	return nil
}

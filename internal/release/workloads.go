package release

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
)

// An API says how a release's components serve a kind that odhsim has a stand-in for.
type API struct {
	// Versions replace the stand-in's own, and the first is stored. An empty list means that the kind is not served.
	Versions []string `json:"versions"`
	// PodFields are those that Kubernetes added to a pod after the baseline's workloads, and that this kind's pods have.
	PodFields []string `json:"podFields"`
}

// isForWorkload reports whether an edit is for the schema of a workload, which is not one of the platform's own kinds.
func (e schemaEdit) isForWorkload() bool {
	for _, workload := range api.Workloads {
		if workload.Kind.Kind == e.Kind {
			return true
		}
	}
	return false
}

// EditWorkloadSchema turns the baseline's schema of a workload into this release's, for one version of it.
func (r *Release) EditWorkloadSchema(kind schema.GroupVersionKind, root *property) error {
	crd := &definition{}
	crd.Spec.Versions = []version{{Name: kind.Version, Schema: &validation{OpenAPIV3Schema: root}}}
	for _, edit := range r.edits {
		if edit.Kind != kind.Kind {
			continue
		}
		if err := edit.apply(crd); err != nil {
			return fmt.Errorf("building the %s of release %s: %w", kind.Kind, r.Name, err)
		}
	}
	return nil
}

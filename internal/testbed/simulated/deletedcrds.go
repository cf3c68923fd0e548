package simulated

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/install"
)

func (u *undoer) noteCRDDeletion(request controlplane.Request) {
	if request.Group == api.CRD.Group && request.Verb == "delete" {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.deletedCRDs = append(u.deletedCRDs, request.Name)
	}
}

// restoreCRDs serves again those of the cluster's first CRDs that an operator has deleted, as a module may when it is removed.
func (u *undoer) restoreCRDs(ctx context.Context) error {
	u.mu.Lock()
	deleted := slices.Clone(u.deletedCRDs)
	u.mu.Unlock()
	notBeingDeleted := func(crds []unstructured.Unstructured) error {
		if len(crds) > 0 && crds[0].GetDeletionTimestamp() != nil {
			return await.Gone(crds)
		}
		return nil
	}
	for _, crd := range u.cluster.firstCRDs {
		if !slices.Contains(deleted, crd.Name) {
			continue
		}
		if err := await.Until(ctx, u.Client, await.Query{Kind: api.CRD, Name: crd.Name}, notBeingDeleted); err != nil {
			return fmt.Errorf("waiting for a CRD that the target has deleted: %w", err)
		}
		if err := install.CRDs(ctx, u.Client, u.Config, crd); err != nil {
			return err
		}
	}
	return nil
}

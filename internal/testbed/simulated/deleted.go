package simulated

import (
	"context"
	"fmt"
	"slices"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/install"
)

// noteDeletion remembers what the operators have deleted, of the things that outlast a session.
func (u *undoer) noteDeletion(request controlplane.Request) {
	if request.Verb != "delete" {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case request.Group == api.CRD.Group:
		u.deletedCRDs = append(u.deletedCRDs, request.Name)
	case request.Resource == "namespaces":
		u.deletedNamespaces = append(u.deletedNamespaces, request.Name)
	case request.Resource == "subscriptions" && request.Name == u.cluster.first.Target.Flavour.Package:
		u.uninstalled = true
	}
}

// restoreCRDs serves again those of the cluster's first CRDs that an operator has deleted, as a module may when it is removed.
func (u *undoer) restoreCRDs(ctx context.Context) error {
	u.mu.Lock()
	deleted := slices.Clone(u.deletedCRDs)
	u.mu.Unlock()
	for _, crd := range u.cluster.firstCRDs {
		if !slices.Contains(deleted, crd.Name) {
			continue
		}
		if err := await.Until(ctx, u.Client, await.Query{Kind: api.CRD, Name: crd.Name}, notBeingDeleted); err != nil {
			return fmt.Errorf("waiting for a CRD that the target has deleted: %w", err)
		}
		if err := install.CRDsAtOnce(ctx, u.Client, u.Config, crd); err != nil {
			return err
		}
	}
	return nil
}

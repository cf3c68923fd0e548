package sim

import (
	"context"
	"fmt"

	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/await"
)

// awaitDefaultAccount returns once a new namespace can have pods: admission refuses them until it has this service account.
func (c *Cluster) awaitDefaultAccount(ctx context.Context, namespace string) error {
	account := await.Query{Kind: api.Kind("v1", "ServiceAccount"), Namespace: namespace, Name: "default"}
	if err := await.Until(ctx, c.Client, account, await.Exists); err != nil {
		return fmt.Errorf("waiting for namespace %q to be ready for pods: %w", namespace, err)
	}
	return nil
}

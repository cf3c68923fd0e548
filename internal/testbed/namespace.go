package testbed

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
)

// accountTimeout is far longer than the controller manager takes to give a namespace its service account.
const accountTimeout = time.Minute

// prepareNamespace makes the namespace that the cluster's sessions share, on first use. It goes when the cluster stops.
func (c *Cluster) prepareNamespace(ctx context.Context) error {
	if c.ReadOnly != "" {
		c.namespace = metav1.NamespaceDefault
	}
	if c.namespace != "" {
		return nil
	}
	name := "odhsim"
	if !c.Simulated() {
		name += "-" + rand.String(5)
	}
	if err := c.supplyNamespace(ctx, name); err != nil {
		return err
	}
	c.namespace = name
	return nil
}

// supplyNamespace makes a namespace unless it exists, and returns once it can have pods.
func (c *Cluster) supplyNamespace(ctx context.Context, name string) error {
	err := c.Client.Create(ctx, api.Object(api.Namespace, "", name))
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return c.awaitDefaultAccount(ctx, name)
}

// awaitDefaultAccount returns once a new namespace can have pods: admission refuses them until it has this service account.
func (c *Cluster) awaitDefaultAccount(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, accountTimeout)
	defer cancel()
	account := await.Query{Kind: api.Kind("v1", "ServiceAccount"), Namespace: namespace, Name: "default"}
	if err := await.Until(ctx, c.Client, account, await.Exists); err != nil {
		return fmt.Errorf("waiting for namespace %q to be ready for pods: %w", namespace, err)
	}
	return nil
}

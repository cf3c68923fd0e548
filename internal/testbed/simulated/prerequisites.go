package simulated

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/addons"
	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/kueue"
	"github.com/odhsim/odhsim/internal/testbed"
)

// installTimeout allows for the controller manager and the scheduler, which are still starting when the first operators are installed.
const installTimeout = 2 * time.Minute

// addOLMInstalls adds the stand-ins that install prerequisite operators, and that play them.
func (c *Cluster) addOLMInstalls(mgr manager.Manager) error {
	c.catalog.Starters = map[string]func(context.Context) error{kueue.Package: c.kueue.Sync}
	if err := c.kueue.AddTo(mgr); err != nil {
		return err
	}
	if err := c.catalog.AddControllers(mgr, !c.hasRealOLM()); err != nil {
		return err
	}
	return addons.AddSupervisor(mgr, c.Log)
}

// hasRealOLM reports whether the target installs ClusterServiceVersions. The exported reference implements OLM, and does not.
func (c *Cluster) hasRealOLM() bool {
	servesReference := []string{"reference", "serve", string(api.ProjectOLM)}
	for _, program := range c.options.File.Programs {
		if len(program.Args) >= len(servesReference) && slices.Equal(program.Args[:len(servesReference)], servesReference) {
			return false
		}
	}
	return slices.Contains(c.Target.Implements, api.ProjectOLM)
}

// installPrerequisites installs the operators that the cluster is to start with.
func (c *Cluster) installPrerequisites(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	create := func(ctx context.Context, obj *unstructured.Unstructured) error {
		return c.Send(ctx, testbed.Request{Verb: testbed.Create, Object: obj}).Err
	}
	var installs []func() error
	for _, prerequisite := range c.options.Prerequisites {
		installs = append(installs, func() error { return catalog.Install(ctx, c.Client, create, prerequisite) })
	}
	return together(installs...)
}

// uninstall takes away the operators that were installed during the session.
func (u *undoer) uninstall(ctx context.Context) error {
	return u.installs.Uninstall(ctx, func(ctx context.Context, obj *unstructured.Unstructured) error {
		return testbed.IgnoreAbsent(u.remove(ctx, obj))
	})
}

// removeAddonObjects deletes what prerequisite operators made during the session. The garbage collector learns of their
// owners' kinds only every 30 s, and an operator that is uninstalled no longer releases its volumes.
func (u *undoer) removeAddonObjects(ctx context.Context) error {
	if len(u.cluster.options.Prerequisites) == 0 && u.installs.IsEmpty() {
		return nil
	}
	var made []*unstructured.Unstructured
	for _, kind := range addons.MadeKinds {
		list := api.List(kind)
		if err := u.Client.List(ctx, list, client.HasLabels{addons.MadeForLabel}); err != nil {
			return fmt.Errorf("listing what prerequisite operators made: %w", err)
		}
		for _, obj := range list.Items {
			if !obj.GetCreationTimestamp().Time.Before(u.began.Truncate(time.Second)) {
				made = append(made, &obj)
			}
		}
	}
	return testbed.Remover(u.remove).All(ctx, made)
}

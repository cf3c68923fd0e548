// Package install puts CRDs and other objects into a cluster, and waits until they can be used.
package install

import (
	"context"
	"fmt"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/manifest"
)

const (
	// FieldOwner is the field manager of what odhsim applies.
	FieldOwner = "odhsim"

	parallelWrites   = 8
	discoveryPoll    = 20 * time.Millisecond
	discoveryTimeout = time.Minute
)

// Fixtures returns the objects in the embedded files that match pattern, with expand applied to their text first.
func Fixtures(pattern string, expand func(string) string) ([]*unstructured.Unstructured, error) {
	files, err := fs.Glob(fixtures.Files, pattern)
	if err != nil {
		return nil, err
	}
	var all []*unstructured.Unstructured
	for _, file := range files {
		data, err := fixtures.Files.ReadFile(file)
		if err != nil {
			return nil, err
		}
		objects, err := manifest.Objects(file, []byte(expand(string(data))))
		if err != nil {
			return nil, err
		}
		for _, obj := range objects {
			all = append(all, obj.Unstructured)
		}
	}
	return all, nil
}

// Objects applies objects in order, each with its status if it has one. It leaves the arguments unchanged.
func Objects(ctx context.Context, c client.Client, objects ...*unstructured.Unstructured) error {
	for _, obj := range objects {
		if err := applyWithStatus(ctx, c, obj); err != nil {
			return fmt.Errorf("applying %s %q: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	return nil
}

func applyWithStatus(ctx context.Context, c client.Client, obj *unstructured.Unstructured) error {
	applied := obj.DeepCopy()
	err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner(FieldOwner), client.ForceOwnership)
	if err != nil {
		return err
	}
	status, _ := obj.Object["status"].(map[string]any)
	if len(status) == 0 {
		return nil
	}
	err = c.Status().Patch(ctx, applied, MergePatch(map[string]any{"status": status}))
	// A kind with no status subresource answers NotFound. Its status was stored with the rest.
	return client.IgnoreNotFound(err)
}

// MergePatch returns a JSON merge patch with the given content.
func MergePatch(content any) client.Patch { return jsonPatch{types.MergePatchType, content} }

// StatusPatch replaces the status of obj, and fails on a newer object of the same name. A merge patch of a custom
// resource's status cannot make that check, since the server ignores the UID in it.
func StatusPatch(obj client.Object, status any) client.Patch {
	return jsonPatch{types.JSONPatchType, []map[string]any{
		{"op": "test", "path": "/metadata/uid", "value": obj.GetUID()},
		{"op": "add", "path": "/status", "value": status},
	}}
}

type jsonPatch struct {
	kind    types.PatchType
	content any
}

func (p jsonPatch) Type() types.PatchType              { return p.kind }
func (p jsonPatch) Data(client.Object) ([]byte, error) { return json.Marshal(p.content) }

// CRDs creates those of crds that do not exist, and waits until all are served.
func CRDs(ctx context.Context, c client.Client, config *rest.Config, crds ...*apiextensionsv1.CustomResourceDefinition) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelWrites)
	for _, crd := range crds {
		group.Go(func() error {
			crd = crd.DeepCopy()
			crd.ResourceVersion = ""
			err := c.Create(groupCtx, crd)
			if client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("creating CRD %s: %w", crd.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return AwaitCRDs(ctx, config, crds)
}

// AwaitCRDs waits until CRDs are served. It polls, since discovery cannot be watched and lags behind a CRD's Established condition.
func AwaitCRDs(ctx context.Context, config *rest.Config, crds []*apiextensionsv1.CustomResourceDefinition) error {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return fmt.Errorf("making a discovery client: %w", err)
	}
	var missing string
	err = wait.PollUntilContextTimeout(ctx, discoveryPoll, discoveryTimeout, true, func(context.Context) (bool, error) {
		// A group that fails to answer is left out of the lists, and is asked again at the next poll.
		_, lists, _ := server.ServerGroupsAndResources()
		served, err := discovery.GroupVersionResources(lists)
		for _, crd := range crds {
			if !isDiscovered(crd, served) {
				missing = crd.Name
				return false, err
			}
		}
		return true, err
	})
	if err != nil {
		return fmt.Errorf("waiting for CRD %s to be served: %w", missing, err)
	}
	return nil
}

// isDiscovered reports whether discovery lists a CRD's stored version. If that version is not served, there is nothing to wait for.
func isDiscovered(crd *apiextensionsv1.CustomResourceDefinition, served map[schema.GroupVersionResource]struct{}) bool {
	for _, version := range crd.Spec.Versions {
		if version.Served && version.Storage {
			resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: version.Name, Resource: crd.Spec.Names.Plural}
			_, found := served[resource]
			return found
		}
	}
	return true
}

// Package install puts CRDs and other objects into a cluster, and waits until they can be used.
package install

import (
	"context"
	"fmt"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/manifest"
)

// FieldOwner is the field manager of what odhsim applies.
const FieldOwner = "odhsim"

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

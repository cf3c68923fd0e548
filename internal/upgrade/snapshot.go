package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/standin"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workloads"
)

// An objectKey names an object in any version.
type objectKey struct {
	kind schema.GroupKind
	client.ObjectKey
}

func keyOfStored(obj *unstructured.Unstructured) objectKey {
	return objectKey{kind: obj.GroupVersionKind().GroupKind(), ObjectKey: client.ObjectKeyFromObject(obj)}
}

// A snapshot is what the cluster holds at one moment, and how it would answer some writes.
type snapshot struct {
	release *release.Release
	// stored holds the platform's objects, the profiles and the workloads, each in the version that loses nothing.
	stored map[objectKey]*unstructured.Unstructured
	// dsc and dsci are among them, or nil.
	dsc, dsci *unstructured.Unstructured

	// updates are the answers to a small edit of each object of the input.
	updates map[objectKey]testbed.Response
	// newcomers are the answers to a new Notebook for each profile.
	newcomers map[objectKey]testbed.Response
	capacity  *reports.Capacity
}

func (r *rehearsal) readObjects(ctx context.Context) (*snapshot, error) {
	s := &snapshot{release: r.Release, stored: map[objectKey]*unstructured.Unstructured{}}
	kinds := []schema.GroupVersionKind{acceleratorKind, dashboardProfileKind}
	for _, own := range []schema.GroupVersionKind{api.DataScienceCluster, api.DSCInitialization, api.HardwareProfile} {
		kinds = append(kinds, r.Release.Stored(own.GroupKind()))
	}
	for _, workload := range api.Workloads {
		kinds = append(kinds, workload.Kind)
	}
	for _, kind := range kinds {
		list, err := await.Query{Kind: kind}.List(ctx, r.Client)
		if testbed.IgnoreAbsent(err) != nil {
			return nil, fmt.Errorf("listing each %s: %w", kind.Kind, err)
		}
		for _, obj := range list.Items {
			s.stored[keyOfStored(&obj)] = &obj
			switch kind.Kind {
			case api.DataScienceCluster.Kind:
				s.dsc = &obj
			case api.DSCInitialization.Kind:
				s.dsci = &obj
			}
		}
	}
	return s, nil
}

// look takes a whole snapshot, after the manifests have been applied.
func (r *rehearsal) look(ctx context.Context, applied check.Report) (*snapshot, error) {
	s, err := r.readObjects(ctx)
	if err != nil {
		return nil, err
	}
	s.capacity = applied.Capacity
	s.updates = map[objectKey]testbed.Response{}
	s.newcomers = map[objectKey]testbed.Response{}
	for _, obj := range r.input.Objects {
		key := r.keyOfManifest(obj)
		if s.stored[key] == nil || r.isStoodInFor(key.kind.Kind) {
			continue
		}
		edit := api.Object(obj.GroupVersionKind(), key.Namespace, key.Name)
		edit.SetAnnotations(map[string]string{"odhsim.io/edited": "true"})
		s.updates[key] = r.Do(ctx, testbed.Request{Verb: testbed.Patch, Object: edit, DryRun: true})
	}
	for key := range s.stored {
		if key.kind == api.HardwareProfile.GroupKind() && !r.isStoodInFor(api.Notebook.Kind.Kind) {
			notebook := workloads.Minimal(api.Notebook, key.Namespace, "odhsim-trial", key.Name)
			s.newcomers[key] = r.Do(ctx, testbed.Request{Verb: testbed.Create, Object: notebook, DryRun: true})
		}
	}
	return s, context.Cause(ctx)
}

// isStoodInFor reports whether a stand-in answers for the module that would admit a kind of workload.
func (r *rehearsal) isStoodInFor(kind string) bool {
	return slices.ContainsFunc(r.Release.Components, func(component release.Component) bool {
		return slices.Contains(component.Admits, kind) && slices.Contains(r.StandIns.Names(), standin.ModuleName(component.Name()))
	})
}

// keyOfManifest returns the key under which the cluster stores a manifest of one of the snapshot's kinds.
func (r *rehearsal) keyOfManifest(obj manifest.Object) objectKey {
	key := keyOfStored(obj.Unstructured)
	key.Namespace = cmp.Or(key.Namespace, r.DefaultNamespace)
	if isPlatform(obj) {
		key.Namespace = ""
	}
	return key
}

func (r *rehearsal) isManifestOf(obj manifest.Object, stored *unstructured.Unstructured) bool {
	return r.keyOfManifest(obj) == keyOfStored(stored)
}

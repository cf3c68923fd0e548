package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/kinds"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

// This file judges the kinds that the simulated cluster has no schema for. That happens in process, with the API server's code.

// A localSchema is what an entry is held to in place of the cluster's CRD.
type localSchema struct {
	*schemas.Kind
	// description is nil for a CRD of the user's own.
	description *kinds.Description
	// borrowed is set if the release lacks the kind, and the schema is that of another.
	borrowed bool
}

// mayDiffer reports whether the cluster may well have a version of the CRD that odhsim does not know.
func (s *localSchema) mayDiffer() bool {
	return s != nil && s.description != nil && (s.borrowed || s.description.OwnReleases)
}

// localSchemaOf returns nil for an entry that the cluster judges.
func (c *checker) localSchemaOf(ctx context.Context, e *entry) *localSchema {
	kind := kindOf(e.source)
	local, known := c.local[kind]
	if known {
		return local
	}
	description := kinds.Describe(kind)
	given := c.input.CRDs[kind]
	switch {
	case description == nil && (given == nil || judged(e.source)):
	case c.dryRunsOnly && c.servesClosed(ctx, kind):
	case given != nil:
		local = &localSchema{Kind: given}
	default:
		local = c.schemaByDescription(kind, description)
	}
	c.local[kind] = local
	return local
}

// servesClosed is also true if the CRD cannot be read, since a real cluster has no open stand-ins.
func (c *checker) servesClosed(ctx context.Context, kind schema.GroupKind) bool {
	if !c.serves(kind) {
		return false
	}
	served := c.servedSchema(ctx, kind)
	return served == nil || len(served.Stored.Nodes) > 0
}

func (c *checker) serves(kind schema.GroupKind) bool {
	mapping, err := c.Client.RESTMapper().RESTMapping(kind)
	return err == nil && mapping.GroupVersionKind.GroupKind() == kind
}

// schemaByDescription prefers a CRD that the cluster's own manifests install.
func (c *checker) schemaByDescription(kind schema.GroupKind, description *kinds.Description) *localSchema {
	for _, obj := range c.tree.present[api.CRD.GroupKind()] {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if definedKind(obj) != kind || api.Reshape(obj.Object, crd) != nil {
			continue
		}
		own, err := schemas.New(crd)
		if err == nil && len(own.Stored.Nodes) > 0 {
			return &localSchema{Kind: own}
		}
	}
	r := c.choice.Release
	hasKind := func(other *release.Release) bool { return len(description.VersionsIn(other)) > 0 }
	if hasKind(r) {
		return &localSchema{Kind: description.SchemaIn(r), description: description}
	}
	nearest := r.Arrival(hasKind)
	if nearest == nil {
		having := slices.DeleteFunc(slices.Clone(release.All()), func(other *release.Release) bool { return !hasKind(other) })
		nearest = having[len(having)-1]
	}
	return &localSchema{Kind: description.SchemaIn(nearest), description: description, borrowed: true}
}

// warnOfAbsentKind is no error, since the CRD may be left from an earlier release, or installed from upstream.
func (c *checker) warnOfAbsentKind(e *entry) {
	if e.local == nil || !e.local.borrowed {
		return
	}
	past := history(c.choice.Release, func(r *release.Release) bool { return len(e.local.description.VersionsIn(r)) > 0 })
	e.warn("unknown kind", kindPath, "release %s does not bring %s: %s", c.choice.Release.Name, kindOf(e.source), past)
	e.suggest("Use a release that has it, or install its CRD and its controller yourself.")
}

// admitLocally answers as a server would. A kind that the cluster serves too then meets the platform's webhooks there.
func (c *checker) admitLocally(ctx context.Context, e *entry) testbed.Response {
	response := admit(ctx, e.local.Kind, e.sent, c.oldManifest(e))
	meetsWebhooks := e.local.description != nil && e.local.description.Workload && c.serves(kindOf(e.source))
	if response.Err != nil || !meetsWebhooks {
		return response
	}
	obj := e.sent.DeepCopy()
	err := c.supplyNamespace(ctx, obj)
	if err != nil {
		return testbed.Response{Err: err}
	}
	trial := c.apply(ctx, obj, true)
	if trial.Err != nil {
		return trial
	}
	return response
}

// oldManifest returns what an entry is an update of, or nil.
func (c *checker) oldManifest(e *entry) *unstructured.Unstructured {
	old, found := c.tree.old.find(kindOf(e.source), e.source.GetNamespace(), e.source.GetName())
	if !found || old.GetAPIVersion() != e.sent.GetAPIVersion() {
		return nil
	}
	return old.Unstructured
}

// admit validates an object strictly, as an update if old is given and would itself have been stored.
func admit(ctx context.Context, kind *schemas.Kind, obj, old *unstructured.Unstructured) testbed.Response {
	written := obj.GroupVersionKind()
	version := kind.Version(written.Version)
	if version == nil {
		return testbed.Response{Err: &meta.NoKindMatchError{GroupKind: written.GroupKind(), SearchedVersions: []string{written.Version}}}
	}
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(obj.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return testbed.Response{Err: apierrors.NewBadRequest(err.Error())}
	}
	body := asReceived(kind, obj)
	var stored schemas.Fields
	if old != nil {
		earlier := version.Admit(ctx, asReceived(kind, old), nil, false)
		if len(earlier.Errors) == 0 {
			stored = maps.Clone(earlier.Object)
			stored["metadata"] = body["metadata"]
		}
	}
	verdict := version.Admit(ctx, body, stored, false)
	var complaints []string
	for _, path := range slices.Concat(unknown, verdict.Unknown) {
		complaints = append(complaints, fmt.Sprintf("unknown field %q", path))
	}
	if len(complaints) > 0 {
		return testbed.Response{Err: apierrors.NewBadRequest("strict decoding error: " + strings.Join(complaints, ", "))}
	}
	if len(verdict.Errors) > 0 {
		return testbed.Response{Err: apierrors.NewInvalid(written.GroupKind(), obj.GetName(), verdict.Errors)}
	}
	return testbed.Response{Object: &unstructured.Unstructured{Object: verdict.Object}}
}

// asReceived gives a manifest the metadata that it has by the time that a server validates it.
func asReceived(kind *schemas.Kind, written *unstructured.Unstructured) schemas.Fields {
	obj := testbed.Portable(written)
	obj.SetResourceVersion("1")
	if obj.GetName() == "" && obj.GetGenerateName() != "" {
		obj.SetName(obj.GetGenerateName() + "xxxxx")
	}
	if kind.CRD.Spec.Scope == apiextensionsv1.ClusterScoped {
		obj.SetNamespace("")
	} else if obj.GetNamespace() == "" {
		obj.SetNamespace("default")
	}
	return obj.Object
}

// acceptingReleases returns the trait of the releases whose description of the kind admits an entry.
func acceptingReleases(ctx context.Context, e *entry, old *unstructured.Unstructured) release.Trait {
	return func(r *release.Release) bool {
		kind := e.local.description.SchemaIn(r)
		return kind != nil && admit(ctx, kind, e.sent, old).Err == nil
	}
}

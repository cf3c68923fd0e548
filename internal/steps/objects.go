package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/testbed"
)

const theResponse = "the response"

var objectParts = regexp.MustCompile(`^the (?:(?P<version>v\d\w*) )?(?P<kind>[A-Z][\w.-]*)` +
	`(?: labelled (?P<selector>` + quoted + `)| (?P<name>` + quoted + `))?(?: in (?P<namespace>` + quoted + `))?$`)

// A writtenObject holds the parts of an {object} argument. The name, selector and namespace still have their quotes.
type writtenObject struct{ version, kind, name, selector, namespace string }

// parseObject reports false for anything but an object in the cluster.
func parseObject(argument string) (writtenObject, bool) {
	groups := objectParts.FindStringSubmatch(argument)
	if groups == nil {
		return writtenObject{}, false
	}
	part := func(name string) string { return groups[objectParts.SubexpIndex(name)] }
	return writtenObject{
		version:   part("version"),
		kind:      part("kind"),
		name:      part("name"),
		selector:  part("selector"),
		namespace: part("namespace"),
	}, true
}

// query resolves the {object} argument. With neither a name nor labels it is a singleton, or all of its kind.
func (w *World) query(a args) (await.Query, error) {
	written, inCluster := parseObject(a.raw("object"))
	if !inCluster {
		return await.Query{}, errors.New("this step needs an object in the cluster, not the response")
	}
	mapping, err := w.findKind(written.kind, written.version)
	if err != nil {
		return await.Query{}, err
	}
	query := await.Query{Kind: mapping.GroupVersionKind}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		query.Namespace = cmp.Or(a.unquote(written.namespace), w.Namespace)
		if err := checkPossibleNamespace(query.Namespace); err != nil {
			return await.Query{}, err
		}
	}
	if written.selector == "" {
		query.Name = cmp.Or(a.unquote(written.name), api.UsualName(query.Kind.GroupKind()))
		return query, nil
	}
	query.Labels, err = labels.Parse(a.unquote(written.selector))
	if err != nil {
		return await.Query{}, fmt.Errorf("reading the label selector: %w", err)
	}
	return query, nil
}

// preferredGroups are those that a kind with no group is first looked for in, since other groups may have a kind of the same name.
var preferredGroups = []string{
	"", "apps", api.ComponentGroup.Group, api.Auth.Group, api.DataScienceCluster.Group, api.DSCInitialization.Group,
	api.HardwareProfile.Group, api.Operator.Group, api.Module.Group, "rbac.authorization.k8s.io", api.CRD.Group,
}

// findKind finds a kind by its name, which may be followed by a dot and its group.
func (w *World) findKind(name, version string) (*meta.RESTMapping, error) {
	kind := schema.ParseGroupKind(name)
	if kind.Group == "" {
		group, err := w.groupOf(kind.Kind)
		if err != nil {
			return nil, err
		}
		kind.Group = group
	}
	if known, ok := openshift.APINamed(kind.String()); ok && version == "" {
		version = known.GVK().Version
	}
	mapping, err := api.Mapping(w.Client.RESTMapper(), kind)
	if version != "" {
		mapping, err = w.Client.RESTMapper().RESTMapping(kind, version)
	}
	return mapping, w.skipIfUnserved(kind.Group, err)
}

// skipIfUnserved turns a missing API into a skip, where an existing cluster never claimed to have it.
func (w *World) skipIfUnserved(group string, err error) error {
	claimed := slices.Contains(w.Target.Implements, api.ProjectOf(group)) && slices.Contains(preferredGroups, group)
	if meta.IsNoMatchError(err) && w.simulator == nil && !claimed {
		return testbed.Unavailable(err.Error())
	}
	return err
}

func (w *World) groupOf(kind string) (string, error) {
	known := []schema.GroupVersionKind{api.Subscription, api.ClusterServiceVersion, api.InstallPlan, api.OperatorCondition}
	for _, component := range w.Release.Components {
		known = append(known, component.GVK())
	}
	for _, candidate := range slices.Concat(known, api.InScope, slices.Collect(maps.Keys(api.Scheme.AllKnownTypes()))) {
		if candidate.Kind == kind && slices.Contains(preferredGroups, candidate.Group) {
			return candidate.Group, nil
		}
	}
	standIn, hasStandIn := openshift.APINamed(kind)
	if hasStandIn {
		return standIn.GVK().Group, nil
	}
	served, err := w.servedKinds()
	if err != nil {
		return "", err
	}
	for _, candidate := range served {
		if candidate.Kind == kind {
			return candidate.Group, nil
		}
	}
	return "", unknownKind(kind)
}

// An unknownKind is the name of one that no group has.
type unknownKind string

func (k unknownKind) Error() string { return "the cluster serves no kind " + string(k) }

func (w *World) servedKinds() ([]schema.GroupVersionKind, error) {
	server, err := discovery.NewDiscoveryClientForConfig(w.Config)
	if err != nil {
		return nil, err
	}
	// A group that does not answer must not hide the kinds of the others.
	lists, _ := server.ServerPreferredResources()
	var kinds []schema.GroupVersionKind
	for _, list := range lists {
		for _, resource := range list.APIResources {
			kinds = append(kinds, api.Kind(list.GroupVersion, resource.Kind))
		}
	}
	return kinds, nil
}

// awaitObjects waits for a query to select something, and returns that.
func (w *World) awaitObjects(ctx context.Context, query await.Query) ([]unstructured.Unstructured, error) {
	var found []unstructured.Unstructured
	err := w.expect(ctx, eventually, query, func(objects []unstructured.Unstructured) error {
		found = objects
		return await.Exists(objects)
	})
	return found, err
}

// forEachObject acts on each object that the {object} argument selects. An action that must succeed waits for there to be one.
func (w *World) forEachObject(ctx context.Context, a args, m mode, act func(await.Query) error) error {
	query, err := w.query(a)
	if err != nil {
		return err
	}
	named := query.Name != ""
	if named && m != mustSucceed {
		return act(query)
	}
	objects, err := w.awaitObjects(ctx, query)
	failures := []error{err}
	for _, obj := range objects {
		err := act(await.For(&obj))
		// One of many may have gone since they were listed.
		if named || !apierrors.IsNotFound(err) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// expectObject checks the {object} argument, which may be the last response.
func (w *World) expectObject(ctx context.Context, a args, when timing, check objectCheck) error {
	if a.raw("object") == theResponse {
		if err := w.checkAdmitted(); err != nil {
			return err
		}
		w.lastObject = w.response.Object
		w.judgedKind = w.lastObject.GetKind()
		return check(w.lastObject)
	}
	query, err := w.query(a)
	if err != nil {
		return err
	}
	return w.expect(ctx, when, query, each(check))
}

func singleton(kind schema.GroupVersionKind) await.Query {
	return await.Query{Kind: kind, Name: api.UsualName(kind.GroupKind())}
}

// object returns what a query names, with content.
func object(query await.Query, content fields) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: content}
	obj.SetGroupVersionKind(query.Kind)
	obj.SetNamespace(query.Namespace)
	obj.SetName(query.Name)
	return obj
}

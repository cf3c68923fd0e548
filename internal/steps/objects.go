package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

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

var objectParts = regexp.MustCompile(`^the (?:(v\d\w*) )?([A-Z][\w.-]*)(?: (labelled )?(` + quoted + `))?(?: in (` + quoted + `))?$`)

// query resolves an {object} argument. With neither a name nor labels it is a singleton, or all of its kind.
func (w *World) query(a args, i int) (query await.Query, err error) {
	parts := objectParts.FindStringSubmatch(a.groups[i])
	if parts == nil {
		return query, errors.New("this step needs an object in the cluster, not the response")
	}
	mapping, err := w.mapping(parts[2], parts[1])
	if err != nil {
		return query, err
	}
	query.Kind = mapping.GroupVersionKind
	if parts[3] != "" {
		query.Labels, err = labels.Parse(a.unquote(parts[4]))
	} else {
		query.Name = cmp.Or(a.unquote(parts[4]), api.UsualName(query.Kind.GroupKind()))
	}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		query.Namespace = cmp.Or(a.unquote(parts[5]), w.Namespace)
		if err := checkPossibleNamespace(query.Namespace); err != nil {
			return query, err
		}
	}
	return query, err
}

// groupsFirst decides between kinds of the same name.
var groupsFirst = []string{
	"", "apps", api.ComponentGroup.Group, api.Auth.Group, api.DataScienceCluster.Group, api.DSCInitialization.Group,
	api.HardwareProfile.Group, api.Operator.Group, api.Module.Group, "rbac.authorization.k8s.io", api.CRD.Group,
}

// mapping finds a kind by its name, which may be followed by a dot and its group.
func (w *World) mapping(name, version string) (*meta.RESTMapping, error) {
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
	return mapping, w.excuseUnserved(kind.Group, err)
}

// excuseUnserved turns a missing API into a skip, where an existing cluster never claimed to have it.
func (w *World) excuseUnserved(group string, err error) error {
	claimed := slices.Contains(w.Target.Implements, api.ProjectOf(group)) && slices.Contains(groupsFirst, group)
	if meta.IsNoMatchError(err) && w.simulator == nil && !claimed {
		return testbed.Unavailable(err.Error())
	}
	return err
}

func (w *World) groupOf(kind string) (string, error) {
	known := []schema.GroupVersionKind{api.Subscription, api.ClusterServiceVersion, api.InstallPlan, api.OperatorCondition}
	for _, component := range api.Components {
		known = append(known, component.GVK())
	}
	for _, candidate := range slices.Concat(known, slices.Collect(maps.Keys(api.Scheme.AllKnownTypes()))) {
		if candidate.Kind == kind && slices.Contains(groupsFirst, candidate.Group) {
			return candidate.Group, nil
		}
	}
	if facade, ok := openshift.APINamed(kind); ok {
		return facade.GVK().Group, nil
	}
	server, err := discovery.NewDiscoveryClientForConfig(w.Config)
	if err != nil {
		return "", err
	}
	lists, _ := server.ServerPreferredResources()
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if resource.Kind == kind {
				return api.Kind(list.GroupVersion, kind).Group, nil
			}
		}
	}
	return "", fmt.Errorf("the cluster serves no kind %s", kind)
}

// present waits for a query to select something, and returns that.
func (w *World) present(ctx context.Context, query await.Query) (found []unstructured.Unstructured, err error) {
	err = w.expect(ctx, "", query, func(objects []unstructured.Unstructured) error {
		found = objects
		return await.Exists(objects)
	})
	return found, err
}

// each accepts one or more objects that all pass check.
func each(check func(*unstructured.Unstructured) error) await.Check {
	return func(objects []unstructured.Unstructured) error {
		for i := range objects {
			if err := check(&objects[i]); err != nil {
				return err
			}
		}
		return await.Exists(objects)
	}
}

// expectOf checks the {object} argument at i, which may be the last response.
func (w *World) expectOf(ctx context.Context, a args, i int, when string, check func(*unstructured.Unstructured) error) error {
	if a.groups[i] == theResponse {
		if err := w.admitted(); err != nil {
			return err
		}
		w.subject = w.response.Object
		w.lookedAt = w.subject.GetKind()
		return check(w.subject)
	}
	query, err := w.query(a, i)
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

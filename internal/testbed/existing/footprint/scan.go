package footprint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/pager"
)

// mirrorGroups serve other groups' objects a second time. Deleting a Project, for one, deletes its namespace.
var mirrorGroups = []string{"project.openshift.io", "authorization.openshift.io"}

// An object is the metadata of something on the cluster.
type object struct {
	metav1.ObjectMeta
	kind schema.GroupVersionKind
	// crd is the name that a CRD of its kind would have.
	crd string
}

func (o object) String() string {
	if o.Namespace == "" {
		return fmt.Sprintf("%s %q", o.kind.Kind, o.Name)
	}
	return fmt.Sprintf("%s %q in %s", o.kind.Kind, o.Name, o.Namespace)
}

func (o object) is(kind schema.GroupVersionKind) bool { return o.kind.GroupKind() == kind.GroupKind() }

// An inventory is what was seen on the cluster.
type inventory struct {
	// objects has all that may concern us, and present the UIDs of the rest as well.
	objects []object
	present map[types.UID]bool
	// unseen names the APIs that could not be listed.
	unseen []string
}

// scan lists every kind that can be deleted, and keeps the objects that concern it.
func (c Cluster) scan(ctx context.Context, concerns func(object) bool) (inventory, error) {
	found := inventory{present: map[types.UID]bool{}}
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return found, err
	}
	reader, err := metadata.NewForConfig(c.Config)
	if err != nil {
		return found, err
	}
	lists, err := server.ServerPreferredResourcesWithContext(ctx)
	var partial *discovery.ErrGroupDiscoveryFailed
	if errors.As(err, &partial) {
		for groupVersion := range partial.Groups {
			found.unseen = append(found.unseen, groupVersion.String())
		}
	} else if err != nil {
		return found, err
	}
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists) {
		groupVersion, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return found, err
		}
		for _, resource := range list.APIResources {
			if resource.Name == "events" || slices.Contains(mirrorGroups, groupVersion.Group) {
				continue
			}
			like := object{kind: groupVersion.WithKind(resource.Kind), crd: resource.Name + "." + groupVersion.Group}
			err := found.add(ctx, reader.Resource(groupVersion.WithResource(resource.Name)), like, concerns)
			// A kind is not found if its CRD has just gone.
			if err != nil && !apierrors.IsNotFound(err) {
				found.unseen = append(found.unseen, groupVersion.WithResource(resource.Name).GroupResource().String())
			}
		}
	}
	return found, context.Cause(ctx)
}

// add lists the objects of one kind, page by page.
func (i *inventory) add(ctx context.Context, reader metadata.ResourceInterface, like object, concerns func(object) bool) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return reader.List(ctx, options)
	})
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		accessor, err := meta.Accessor(item)
		if err != nil {
			return err
		}
		obj := like
		obj.ObjectMeta = meta.AsPartialObjectMetadata(accessor).ObjectMeta
		i.present[obj.UID] = true
		if concerns(obj) {
			i.objects = append(i.objects, obj)
		}
		return nil
	})
}

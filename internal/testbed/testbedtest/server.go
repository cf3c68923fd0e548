package testbedtest

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/testbed"
)

// A Server keeps objects in memory. Unlike controller-runtime's fake, it serves one object in every version of its kind,
// and answers a dry run with what would have been stored.
type Server struct {
	// Admit stands in for validation, webhooks and controllers. It may change obj, or refuse it. old is nil for a new object.
	Admit func(obj, old *unstructured.Unstructured) error
	// Convert may change an object that is about to be returned, or refuse to return it.
	Convert func(obj *unstructured.Unstructured) error

	mu      sync.Mutex
	objects map[string]*unstructured.Unstructured
}

func keyOf(kind schema.GroupVersionKind, key client.ObjectKey) string {
	return kind.GroupKind().String() + " " + key.String()
}

// Put stores an object as it is, as another client would. Admit may call it.
func (s *Server) Put(obj *unstructured.Unstructured) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[keyOf(obj.GroupVersionKind(), client.ObjectKeyFromObject(obj))] = obj.DeepCopy()
}

func (s *Server) find(kind schema.GroupVersionKind, key client.ObjectKey) *unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[keyOf(kind, key)].DeepCopy()
}

func kindOf(obj runtime.Object) schema.GroupVersionKind {
	kind, err := apiutil.GVKForObject(obj, api.Scheme)
	if err != nil {
		panic(err)
	}
	return kind
}

func notFound(obj client.Object, name string) error {
	return apierrors.NewNotFound(schema.GroupResource{Resource: kindOf(obj).Kind}, name)
}

// answer copies a stored object into the caller's, in the caller's version.
func (s *Server) answer(stored *unstructured.Unstructured, into client.Object) error {
	stored.SetGroupVersionKind(kindOf(into))
	if s.Convert != nil {
		if err := s.Convert(stored); err != nil {
			return err
		}
	}
	return api.Reshape(stored, into)
}

func (s *Server) get(_ context.Context, _ client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	stored := s.find(kindOf(obj), key)
	if stored == nil {
		return notFound(obj, key.Name)
	}
	return s.answer(stored, obj)
}

func (s *Server) list(_ context.Context, _ client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
	kind := kindOf(list)
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	asked := (&client.ListOptions{}).ApplyOptions(options)
	found := api.List(kind)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		obj := s.objects[key]
		if obj.GroupVersionKind().GroupKind() == kind.GroupKind() && selects(asked, obj) {
			found.Items = append(found.Items, *obj.DeepCopy())
		}
	}
	return api.Reshape(found, list)
}

func selects(asked *client.ListOptions, obj *unstructured.Unstructured) bool {
	if asked.Namespace != "" && asked.Namespace != obj.GetNamespace() {
		return false
	}
	if asked.FieldSelector != nil {
		for _, requirement := range asked.FieldSelector.Requirements() {
			if api.Text(obj, strings.Split(requirement.Field, ".")...) != requirement.Value {
				return false
			}
		}
	}
	return asked.LabelSelector == nil || asked.LabelSelector.Matches(labels.Set(obj.GetLabels()))
}

// write takes the JSON of an object, or of a merge patch. Applying is taken as a merge patch that may also create.
func (s *Server) write(verb testbed.Verb, obj client.Object, body []byte, dryRun []string) error {
	old := s.find(kindOf(obj), client.ObjectKeyFromObject(obj))
	if old != nil && verb == testbed.Create {
		return apierrors.NewAlreadyExists(schema.GroupResource{Resource: old.GetKind()}, obj.GetName())
	}
	if old == nil && (verb == testbed.Update || verb == testbed.Patch) {
		return notFound(obj, obj.GetName())
	}
	if old != nil && verb != testbed.Update {
		merged, err := jsonpatch.MergePatch([]byte(api.JSON(old)), body)
		if err != nil {
			return err
		}
		body = merged
	}
	next := &unstructured.Unstructured{}
	if err := api.Reshape(json.RawMessage(body), &next.Object); err != nil {
		return err
	}
	next.SetGroupVersionKind(kindOf(obj))
	if s.Admit != nil {
		if err := s.Admit(next, old); err != nil {
			return err
		}
	}
	if len(dryRun) == 0 {
		s.Put(next)
	}
	return s.answer(next, obj)
}

func (s *Server) patch(obj client.Object, patch client.Patch, dryRun []string) error {
	body, err := patch.Data(obj)
	if err != nil {
		return err
	}
	if patch.Type() == types.ApplyPatchType {
		return s.write(testbed.Apply, obj, body, dryRun)
	}
	return s.write(testbed.Patch, obj, body, dryRun)
}

func (s *Server) delete(_ context.Context, _ client.WithWatch, obj client.Object, options ...client.DeleteOption) error {
	key := keyOf(kindOf(obj), client.ObjectKeyFromObject(obj))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects[key] == nil {
		return notFound(obj, obj.GetName())
	}
	if len((&client.DeleteOptions{}).ApplyOptions(options).DryRun) == 0 {
		delete(s.objects, key)
	}
	return nil
}

// client returns a client whose requests all go to the server. The fake underneath only knows the kinds' scopes.
func (s *Server) client(mapper meta.RESTMapper) client.WithWatch {
	builder := fake.NewClientBuilder().WithScheme(runtime.NewScheme()).WithRESTMapper(mapper)
	return interceptor.NewClient(builder.WithTypeConverters(managedfields.NewDeducedTypeConverter()).Build(), interceptor.Funcs{
		Get:    s.get,
		List:   s.list,
		Delete: s.delete,
		Create: func(_ context.Context, _ client.WithWatch, obj client.Object, options ...client.CreateOption) error {
			return s.write(testbed.Create, obj, []byte(api.JSON(obj)), (&client.CreateOptions{}).ApplyOptions(options).DryRun)
		},
		Update: func(_ context.Context, _ client.WithWatch, obj client.Object, options ...client.UpdateOption) error {
			return s.write(testbed.Update, obj, []byte(api.JSON(obj)), (&client.UpdateOptions{}).ApplyOptions(options).DryRun)
		},
		Patch: func(_ context.Context, _ client.WithWatch, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
			return s.patch(obj, patch, (&client.PatchOptions{}).ApplyOptions(options).DryRun)
		},
		SubResourceUpdate: func(
			_ context.Context, _ client.Client, _ string, obj client.Object, options ...client.SubResourceUpdateOption,
		) error {
			return s.write(testbed.Update, obj, []byte(api.JSON(obj)), (&client.SubResourceUpdateOptions{}).ApplyOptions(options).DryRun)
		},
		SubResourcePatch: func(
			_ context.Context, _ client.Client, _ string, obj client.Object, patch client.Patch, options ...client.SubResourcePatchOption,
		) error {
			return s.patch(obj, patch, (&client.SubResourcePatchOptions{}).ApplyOptions(options).DryRun)
		},
		// Package await lists again when it cannot watch.
		Watch: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
			return nil, errors.New("this server has no watches")
		},
	})
}

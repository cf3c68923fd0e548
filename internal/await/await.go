// Package await waits for a state of the cluster by watching it.
package await

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// relistPause keeps a watch that fails at once from becoming a busy loop.
const relistPause = 20 * time.Millisecond

// A Query selects objects of one kind. Its other fields narrow it when set.
type Query struct {
	Kind      schema.GroupVersionKind
	Namespace string
	Name      string
	Labels    labels.Selector
}

// For selects one object.
func For(obj *unstructured.Unstructured) Query {
	return Query{Kind: obj.GroupVersionKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

func (q Query) String() string {
	text := q.Kind.Kind
	if q.Name != "" {
		text += fmt.Sprintf(" %q", q.Name)
	}
	if q.Labels != nil {
		text += fmt.Sprintf(" labelled %q", q.Labels)
	}
	if q.Namespace != "" {
		text += " in " + q.Namespace
	}
	return text
}

func (q Query) options(resourceVersion string) *client.ListOptions {
	options := &client.ListOptions{
		Namespace:     q.Namespace,
		LabelSelector: q.Labels,
		Raw:           &metav1.ListOptions{ResourceVersion: resourceVersion},
	}
	if q.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", q.Name)
	}
	return options
}

// List returns what the query selects now. A kind that is not served has no objects.
func (q Query) List(ctx context.Context, c client.Reader) (*unstructured.UnstructuredList, error) {
	list := api.List(q.Kind)
	err := c.List(ctx, list, q.options(""))
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		err = nil
	}
	return list, err
}

// A Check says what is wrong with the selected objects, or nil. They are sorted by namespace and name.
type Check func(objects []unstructured.Unstructured) error

// Gone passes when the query selects nothing.
func Gone(objects []unstructured.Unstructured) error {
	if len(objects) > 0 {
		return fmt.Errorf("%s %q still exists", objects[0].GetKind(), objects[0].GetName())
	}
	return nil
}

// ErrAbsent is the complaint about an object that should exist.
var ErrAbsent = errors.New("it does not exist")

// One accepts an object that exists and passes check.
func One(check func(*unstructured.Unstructured) error) Check {
	return func(objects []unstructured.Unstructured) error {
		if len(objects) == 0 {
			return ErrAbsent
		}
		return check(&objects[0])
	}
}

// Exists passes when the query selects something.
var Exists = One(func(*unstructured.Unstructured) error { return nil })

// Until returns once check passes. If ctx ends first, it returns the check's last complaint.
func Until(ctx context.Context, c client.WithWatch, query Query, check Check) error {
	var complaint error
	err := follow(ctx, c, query, func(objects []unstructured.Unstructured) bool {
		complaint = check(objects)
		return complaint == nil
	})
	if err == nil {
		return nil
	}
	if ctx.Err() != nil && complaint != nil {
		return withQuery(query, complaint)
	}
	return withQuery(query, err)
}

// Throughout checks every state until done is closed, and returns the first complaint.
func Throughout(ctx context.Context, c client.WithWatch, query Query, check Check, done <-chan struct{}) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-done:
			stop()
		case <-watching.Done():
		}
	}()
	var complaint error
	err := follow(watching, c, query, func(objects []unstructured.Unstructured) bool {
		complaint = check(objects)
		return complaint != nil
	})
	if complaint != nil {
		return withQuery(query, complaint)
	}
	if watching.Err() == nil {
		return withQuery(query, err)
	}
	// The watch may have lagged, or never have begun, so the last state is read directly.
	return Now(ctx, c, query, check)
}

// Now checks the present state, once.
func Now(ctx context.Context, c client.Reader, query Query, check Check) error {
	list, err := query.List(ctx, c)
	if err != nil {
		return withQuery(query, err)
	}
	return withQuery(query, check(list.Items))
}

// withQuery puts the query before an error's message. It returns nil for nil.
func withQuery(query Query, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", query, err)
	}
	return nil
}

// A stopTest is shown each state of the selected objects, and returns true when it has seen enough.
type stopTest func(objects []unstructured.Unstructured) bool

// follow shows each state to finished until that returns true. It lists afresh whenever a watch ends or expires.
func follow(ctx context.Context, c client.WithWatch, query Query, finished stopTest) error {
	for {
		list, err := query.List(ctx, c)
		if err != nil {
			return err
		}
		if finished(slices.Clone(list.Items)) {
			return nil
		}
		if watchFrom(ctx, c, query, list, finished) {
			return nil
		}
		if err := Pause(ctx, relistPause); err != nil {
			return err
		}
	}
}

// watchFrom shows each state after list to finished. It returns false if the watch ends before finished returns true.
func watchFrom(ctx context.Context, c client.WithWatch, query Query, list *unstructured.UnstructuredList, finished stopTest) bool {
	watcher, err := c.Watch(ctx, api.List(query.Kind), query.options(list.GetResourceVersion()))
	if err != nil {
		return false
	}
	defer watcher.Stop()
	state := slices.SortedFunc(slices.Values(list.Items), byKey)
	for event := range watcher.ResultChan() {
		obj, isObject := event.Object.(*unstructured.Unstructured)
		if !isObject || event.Type == watch.Error {
			return false
		}
		state = applyEvent(state, event.Type, *obj)
		if finished(slices.Clone(state)) {
			return true
		}
	}
	return false
}

// applyEvent updates a sorted list of objects.
func applyEvent(state []unstructured.Unstructured, event watch.EventType, obj unstructured.Unstructured) []unstructured.Unstructured {
	i, present := slices.BinarySearchFunc(state, obj, byKey)
	switch {
	case present && event == watch.Deleted:
		state = slices.Delete(state, i, i+1)
	case present:
		state[i] = obj
	case event != watch.Deleted:
		state = slices.Insert(state, i, obj)
	}
	return state
}

func byKey(a, b unstructured.Unstructured) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

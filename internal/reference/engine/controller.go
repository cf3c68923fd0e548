package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/install"
)

// A Watch starts a pass when an object of Kind changes.
type Watch struct {
	Kind schema.GroupVersionKind
	// Objects, if set, picks the objects that matter.
	Objects func(client.Object) bool
	// Changes, if set, picks the changes that matter.
	Changes predicate.Predicate
}

// Edited is true of changes to an object's spec, labels or annotations.
var Edited = predicate.Or[client.Object](
	predicate.GenerationChangedPredicate{},
	predicate.LabelChangedPredicate{},
	predicate.AnnotationChangedPredicate{},
)

// Named picks objects by name.
func Named(names ...string) func(client.Object) bool {
	return func(obj client.Object) bool { return slices.Contains(names, obj.GetName()) }
}

// Labelled picks objects by one label.
func Labelled(key, value string) func(client.Object) bool {
	return func(obj client.Object) bool { return obj.GetLabels()[key] == value }
}

// AddSingleton adds a controller for a kind that has at most one object, so every watch leads to the same request.
func (e *Env) AddSingleton(name string, watches []Watch, run func(context.Context) error) error {
	b := builder.ControllerManagedBy(e.Manager).Named(name)
	for _, watch := range watches {
		var options []builder.WatchesOption
		if watch.Changes != nil {
			options = append(options, builder.WithPredicates(watch.Changes))
		}
		b.Watches(api.Object(watch.Kind, "", ""), handler.EnqueueRequestsFromMapFunc(watch.requests), options...)
	}
	err := b.Complete(controllers.Reconciler(func(ctx context.Context, _ client.ObjectKey) error {
		return errorToRetry(run(ctx))
	}))
	if err != nil {
		return fmt.Errorf("adding the %s controller: %w", name, err)
	}
	return nil
}

func (w Watch) requests(_ context.Context, changed client.Object) []reconcile.Request {
	if w.Objects != nil && !w.Objects(changed) {
		return nil
	}
	return []reconcile.Request{{}}
}

// errorToRetry returns the error that makes the queue run a failed pass again, or nil if another pass would not help.
func errorToRetry(err error) error {
	var terminal TerminalError
	if errors.As(err, &terminal) {
		return nil
	}
	if apierrors.IsNotFound(err) {
		// Something that the pass needs is missing, such as a namespace. The queue drops a NotFound, so only its text is kept.
		return errors.New(err.Error())
	}
	return err
}

// A Controller reconciles a singleton whose status follows the platform's common model.
type Controller struct {
	Kind schema.GroupVersionKind
	// Dependents are the conditions that decide Ready, after ProvisioningSucceeded.
	Dependents []string
	// Owns lists the kinds that are repaired when they drift, and collected when a pass no longer applies them.
	Owns    []schema.GroupVersionKind
	Watches []Watch
	// Run does the work of one pass, up to its first error.
	Run func(context.Context, *Pass) error

	// written is the object as our last write returned it, which may be ahead of the cache.
	written *unstructured.Unstructured
}

// Add adds a controller to the manager.
func (e *Env) Add(c *Controller) error {
	watches := append([]Watch{{Kind: c.Kind, Changes: Edited}}, c.Watches...)
	for _, kind := range c.Owns {
		watches = append(watches, Watch{Kind: kind, Objects: Labelled(api.PartOfLabel, c.name())})
	}
	return e.AddSingleton(c.name(), watches, func(ctx context.Context) error { return c.Reconcile(ctx, e) })
}

func (c *Controller) name() string { return strings.ToLower(c.Kind.Kind) }

// Reconcile runs one pass over the controller's object, if there is one, and writes its status.
func (c *Controller) Reconcile(ctx context.Context, e *Env) error {
	cached, err := e.Singleton(ctx, c.Kind)
	if err != nil {
		return err
	}
	if cached == nil || cached.GetDeletionTimestamp() != nil {
		return nil
	}
	obj := c.newest(cached)
	before, _ := obj.Object["status"].(map[string]any)
	p := &Pass{Env: e, Object: obj, Status: map[string]any{}, controller: c, applied: map[objectID]bool{}}
	maps.Copy(p.Status, before)

	failure := c.Run(ctx, p)
	if failure == nil {
		failure = p.DeleteUnapplied(ctx, c.Owns...)
	}
	if apierrors.IsConflict(failure) || ctx.Err() != nil {
		// A stale cache or a shutdown says nothing about the object, so its status stays.
		return failure
	}
	if failure != nil && !errors.Is(failure, ErrPreconditions) {
		e.Warn(obj, "ProvisioningError", failure.Error())
	}
	var after map[string]any
	if err := api.Reshape(p.finish(failure), &after); err != nil {
		return errors.Join(err, failure)
	}
	if equality.Semantic.DeepEqual(before, after) {
		return failure
	}
	if err := c.writeStatus(ctx, e, obj.DeepCopy(), after); err != nil {
		return client.IgnoreNotFound(err)
	}
	return failure
}

// newest returns the object as we last wrote it if the cache has yet to see that write, and the cached one otherwise.
func (c *Controller) newest(cached *unstructured.Unstructured) *unstructured.Unstructured {
	if c.written == nil || c.written.GetUID() != cached.GetUID() {
		return cached
	}
	order, _ := resourceversion.CompareResourceVersion(c.written.GetResourceVersion(), cached.GetResourceVersion())
	if order > 0 {
		return c.written
	}
	return cached
}

func (c *Controller) writeStatus(ctx context.Context, e *Env, obj *unstructured.Unstructured, status map[string]any) error {
	err := e.Client.Status().Patch(ctx, obj, install.StatusPatch(obj, status))
	if err == nil {
		c.written = obj
	}
	return err
}

// longestNote is the API's limit on an event's text.
const longestNote = 1024

// Warn emits a warning event about an object.
func (e *Env) Warn(obj client.Object, reason, message string) {
	if len(message) > longestNote {
		message = message[:longestNote]
	}
	// The cut may have split a character.
	message = strings.ToValidUTF8(message, "")
	e.Events.Eventf(obj, nil, corev1.EventTypeWarning, reason, "Reconcile", "%s", message)
}

package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/await"
	"github.com/odhsim/odhsim/sim/controlplane"
	"github.com/odhsim/odhsim/sim/install"
)

// Unavailable says why something cannot be done on this cluster. It is no fault of the target.
type Unavailable string

func (u Unavailable) Error() string { return string(u) }

// A Session is a piece of work on a cluster that Close undoes. A cluster has one session at a time.
type Session struct {
	*Cluster
	// Namespace is empty of objects, and the session's to use.
	Namespace string

	began            time.Time
	stopObserving    func()
	restarted, wrote bool

	mu sync.Mutex
	// created are the session's own objects, and byOperators those that the operators made meanwhile.
	created     []*unstructured.Unstructured
	byOperators []controlplane.Request
	// originals are objects from before the session, as they were before it changed them.
	originals []*unstructured.Unstructured
	known     map[types.UID]bool
}

// NewSession starts a session.
func (c *Cluster) NewSession(ctx context.Context) (*Session, error) {
	if failure := c.dirty.Load(); failure != nil {
		return nil, fmt.Errorf("earlier work could not be undone: %w", *failure)
	} else if err := c.makeNamespace(ctx); err != nil {
		return nil, err
	}
	s := &Session{Cluster: c, Namespace: c.namespace, began: time.Now(), known: map[types.UID]bool{}, stopObserving: func() {}}
	if c.Simulated() {
		s.stopObserving = c.Plane.Audit.Observe(s.noteCreation)
	}
	return s, nil
}

func (c *Cluster) makeNamespace(ctx context.Context) error {
	if c.ReadOnly != "" {
		c.namespace = metav1.NamespaceDefault
	}
	if c.namespace != "" {
		return nil
	}
	namespace := api.Object(api.Namespace, "", "odhsim")
	if !c.Simulated() {
		namespace.SetName("odhsim-" + rand.String(5))
	}
	if err := c.Client.Create(ctx, namespace); err != nil {
		return err
	}
	if c.namespace = namespace.GetName(); !c.Simulated() {
		c.cleanups = append(c.cleanups, func() error { return client.IgnoreNotFound(c.Client.Delete(context.WithoutCancel(ctx), namespace)) })
	}
	ctx, cancel := context.WithTimeout(ctx, max(c.Target.Timeout, referenceTimeout))
	defer cancel()
	return c.awaitDefaultAccount(ctx, c.namespace)
}

// A Verb is a way to write.
type Verb string

// The verbs. Patch is a JSON merge patch, and Apply is forced server-side apply.
const (
	Create Verb = "create"
	Update Verb = "update"
	Patch  Verb = "patch"
	Apply  Verb = "apply"
	Delete Verb = "delete"
)

// A Request is one write. Unknown fields are refused unless it is Lenient.
type Request struct {
	Verb Verb
	// Object is the body, and for a patch the patch, with the kind and name of what is patched.
	Object *unstructured.Unstructured
	// Status sends an update or a patch to the status subresource.
	Status  bool
	DryRun  bool
	Lenient bool
}

// A Response is the server's answer. Object is nil if Err is not.
type Response struct {
	Object   *unstructured.Unstructured
	Warnings []string
	Err      error
}

// Refused reports whether the server answered and said no, as opposed to not answering.
func (r Response) Refused() bool {
	var status apierrors.APIStatus
	return errors.As(r.Err, &status)
}

// Do sends a request and remembers how to undo it.
func (s *Session) Do(ctx context.Context, request Request) (response Response) {
	obj := request.Object.DeepCopy()
	existed, err := s.prepare(ctx, &request, obj)
	if err != nil {
		return Response{Err: err}
	}
	s.mu.Lock()
	s.wrote = s.wrote || !request.DryRun
	s.mu.Unlock()
	sending := context.WithValue(ctx, warningsKey{}, &response.Warnings)
	if !s.Simulated() {
		// An interruption must not lose the answer, or we would not know to delete what was created.
		var cancel context.CancelFunc
		sending, cancel = context.WithTimeout(context.WithoutCancel(sending), s.Target.Timeout)
		defer cancel()
	}
	if response.Err = s.send(sending, request, obj); response.Err != nil {
		return response
	}
	if response.Object = obj; !existed && !request.DryRun && request.Verb != Delete {
		s.mu.Lock()
		s.created = append(s.created, obj.DeepCopy())
		s.known[obj.GetUID()] = true
		s.mu.Unlock()
		if obj.GroupVersionKind() == api.Namespace && s.Simulated() {
			response.Err = s.awaitDefaultAccount(ctx, obj.GetName())
		}
	}
	return response
}

func (c *Cluster) send(ctx context.Context, request Request, obj *unstructured.Unstructured) error {
	w := client.WithFieldOwner(c.Client, install.FieldOwner)
	if !request.Lenient {
		w = client.WithFieldValidation(w, metav1.FieldValidationStrict)
	}
	if request.DryRun {
		w = client.NewDryRunClient(w)
	}
	switch patch := install.MergePatch(request.Object.Object); {
	case request.Verb == Create:
		return w.Create(ctx, obj)
	case request.Verb == Delete:
		return w.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationBackground))
	case request.Verb == Apply:
		return w.Patch(ctx, obj, applyPatch{patch}, client.ForceOwnership)
	case request.Verb == Update && request.Status:
		return w.Status().Update(ctx, obj)
	case request.Verb == Update:
		return w.Update(ctx, obj)
	case request.Status:
		return w.Status().Patch(ctx, obj, patch)
	default:
		return w.Patch(ctx, obj, patch)
	}
}

// applyPatch is server-side apply by way of Patch, since Apply takes no option for field validation.
type applyPatch struct{ client.Patch }

func (applyPatch) Type() types.PatchType { return types.ApplyPatchType }

// prepare refuses what this cluster does not allow, and notes what the request is about to change.
func (s *Session) prepare(ctx context.Context, request *Request, obj *unstructured.Unstructured) (existed bool, err error) {
	if s.ReadOnly != "" && (!request.DryRun || request.Verb == Delete) {
		return false, Unavailable(s.ReadOnly)
	}
	if request.Verb == Create && obj.GroupVersionKind() == api.Namespace && s.retired[obj.GetName()] {
		request.Verb = Update
		if !request.DryRun {
			delete(s.retired, obj.GetName())
		}
		return false, nil
	}
	if request.DryRun || request.Verb == Create && s.Simulated() || obj.GetName() == "" {
		return false, nil
	}
	live, err := s.stored(ctx, obj)
	if live == nil {
		return false, err
	}
	if !s.Simulated() {
		if !s.owns(ctx, live) {
			return true, Unavailable(fmt.Sprintf("%s %q is not odhsim's to change", live.GetKind(), live.GetName()))
		}
		return true, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.known[live.GetUID()] && len(live.GetOwnerReferences()) == 0 && live.GroupVersionKind() != api.Node {
		s.originals, s.known[live.GetUID()] = append(s.originals, live), true
	}
	return true, nil
}

// stored reads an object in its kind's stored version, which loses nothing. It is nil if there is none.
func (s *Session) stored(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	mapping, err := api.Mapping(s.Client.RESTMapper(), obj.GroupVersionKind().GroupKind())
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	live := api.Object(mapping.GroupVersionKind, "", "")
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(obj), live); err != nil {
		return nil, ignoreAbsent(err)
	}
	return live, nil
}

func ignoreAbsent(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// owns reports whether an object is the session's own, or would be collected with one that is.
func (s *Session) owns(ctx context.Context, obj *unstructured.Unstructured) bool {
	s.mu.Lock()
	own := s.known[obj.GetUID()]
	s.mu.Unlock()
	return own || obj.GetNamespace() == s.Namespace || slices.ContainsFunc(obj.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		owner, _ := s.stored(ctx, api.Object(api.Kind(reference.APIVersion, reference.Kind), obj.GetNamespace(), reference.Name))
		return owner != nil && owner.GetUID() == reference.UID && s.owns(ctx, owner)
	})
}

// Await waits, as long as the target is allowed, for a check to pass.
func (s *Session) Await(ctx context.Context, query await.Query, check await.Check) error {
	ctx, cancel := context.WithTimeout(ctx, s.Target.Timeout)
	defer cancel()
	return await.Until(ctx, s.Client, query, check)
}

// Restart restarts the operators, and has Close do so again, since they read some things only at start.
func (s *Session) Restart(ctx context.Context) error {
	s.restarted = true
	return s.Cluster.Restart(ctx)
}

// Read gets the object that obj names, with the server's warnings.
func (s *Session) Read(ctx context.Context, obj *unstructured.Unstructured) (response Response) {
	read := api.Object(obj.GroupVersionKind(), "", "")
	if response.Err = s.Client.Get(context.WithValue(ctx, warningsKey{}, &response.Warnings), client.ObjectKeyFromObject(obj), read); response.Err == nil {
		response.Object = read
	}
	return response
}

package simulated

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/odhsim/odhsim/internal/testbed"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/install"
)

// An undoer lets a session change anything, and returns the whole cluster to how it was.
type undoer struct {
	*testbed.Session
	cluster       *Cluster
	began         time.Time
	stopObserving func()
	installs      *catalog.Record
	restarted     bool

	mu sync.Mutex
	// wrote is set once a request that is no dry run is about to be sent.
	wrote bool
	// byOperators are the requests with which the operators created objects.
	byOperators []controlplane.Request
	// deletedCRDs names those that the operators have deleted.
	deletedCRDs []string
	// deletedNamespaces names those that the operators have deleted, and uninstalled is set if they have begun to uninstall.
	deletedNamespaces []string
	uninstalled       bool
	// originals are objects from before the session, as they were before it changed them.
	originals []*unstructured.Unstructured
	saved     map[types.UID]bool
}

func (c *Cluster) newUndoer(s *testbed.Session) testbed.Undoer {
	u := &undoer{Session: s, cluster: c, began: time.Now(), saved: map[types.UID]bool{}}
	u.stopObserving = c.Plane.Audit.Observe(func(request controlplane.Request) {
		u.noteCreation(request)
		u.noteDeletion(request)
	})
	u.installs = c.catalog.Record()
	return u
}

func (u *undoer) RestartTarget(ctx context.Context) error {
	u.restarted = true
	return u.cluster.RestartTarget(ctx)
}

func (u *undoer) Prepare(ctx context.Context, request *testbed.Request) (existed bool, err error) {
	u.mu.Lock()
	u.wrote = u.wrote || !request.DryRun
	u.mu.Unlock()
	if request.Verb == testbed.Create {
		u.reuseSpareNamespace(request)
		return false, nil
	}
	if request.DryRun || request.Object.GetName() == "" {
		return false, nil
	}
	live, err := u.ReadStored(ctx, request.Object)
	if live == nil {
		return false, err
	}
	// An owner repairs its own objects, and the fleet its nodes.
	if u.Created(live) || len(live.GetOwnerReferences()) > 0 || live.GroupVersionKind() == api.Node {
		return true, nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.saved[live.GetUID()] {
		u.saved[live.GetUID()] = true
		u.originals = append(u.originals, live)
	}
	return true, nil
}

// reuseSpareNamespace turns the creation of a namespace that an earlier session has emptied into an update.
func (u *undoer) reuseSpareNamespace(request *testbed.Request) {
	name := request.Object.GetName()
	_, isSpare := u.cluster.spareNamespaces.Load(name)
	if request.Object.GroupVersionKind() != api.Namespace || !isSpare {
		return
	}
	request.Verb = testbed.Update
	if !request.DryRun {
		u.cluster.spareNamespaces.Delete(name)
	}
}

func (u *undoer) Undo(ctx context.Context) error {
	defer u.stopObserving()
	if err := u.RemoveCreated(ctx, u.remove); err != nil {
		return err
	}
	u.cluster.SetTimers(u.cluster.options.Timers)
	for _, original := range u.originals {
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return testbed.IgnoreAbsent(u.restore(ctx, original)) })
		if err != nil {
			return fmt.Errorf("restoring %s %q: %w", original.GetKind(), original.GetName(), err)
		}
	}
	// This comes after the restoring, which brings back a ClusterServiceVersion that the session has deleted.
	if err := u.uninstall(ctx); err != nil {
		return err
	}
	if err := u.cluster.kueue.Tidy(ctx); err != nil {
		return err
	}
	if u.restarted {
		if err := u.cluster.RestartTarget(ctx); err != nil {
			return err
		}
	}
	if u.wrote {
		if err := u.sweep(ctx); err != nil {
			return err
		}
		if err := u.restoreCRDs(ctx); err != nil {
			return err
		}
		if err := u.settleKueue(ctx); err != nil {
			return err
		}
		if err := u.removeAddonObjects(ctx); err != nil {
			return err
		}
		if err := await.Until(ctx, u.Client, await.Query{Kind: api.Pod, Namespace: u.Namespace}, await.Gone); err != nil {
			return err
		}
	}
	if err := u.restoreFirstPlatform(ctx); err != nil {
		return err
	}
	if !u.wrote && !u.cluster.Fleet.Disturbed() {
		return nil
	}
	return u.cluster.Fleet.Reset(ctx, u.cluster.options.Nodes)
}

func (u *undoer) remove(ctx context.Context, created *unstructured.Unstructured) error {
	live, err := u.ReadStored(ctx, created)
	if live == nil {
		return err
	}
	if live.GroupVersionKind() == api.Namespace && live.GetDeletionTimestamp() == nil {
		// Deleting a namespace takes seconds, so an emptied one is kept for the next session that wants its name.
		u.cluster.spareNamespaces.Store(live.GetName(), true)
		return u.Client.Update(ctx, api.Object(api.Namespace, "", live.GetName()))
	}
	lingers, err := u.DeleteExactly(ctx, live)
	if !lingers {
		return err
	}
	return u.forceGone(ctx, live)
}

// forceGone waits for a deleted object to go, and takes its finalizers off once the operators have had their turn.
func (u *undoer) forceGone(ctx context.Context, obj *unstructured.Unstructured) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for round := 0; u.WaitUntilIdle(ctx) == nil; round++ {
			_ = u.Client.Patch(ctx, obj.DeepCopy(), hastening(obj, round))
		}
	}()
	return u.AwaitGone(ctx, obj)
}

// hastening returns the patch that moves a deletion along. A CRD must keep its finalizer, which removes its objects. But the
// API server drops that work if another write gets in its way, such as one of OLM's labels, and takes it up again at a change.
// Each change can get in the way too, so they come ever more seldom.
func hastening(obj *unstructured.Unstructured, round int) client.Patch {
	metadata := map[string]any{"uid": obj.GetUID(), "finalizers": nil}
	if obj.GroupVersionKind() == api.CRD {
		reminders := strconv.Itoa(bits.Len(uint(round)))
		metadata = map[string]any{"uid": obj.GetUID(), "annotations": map[string]any{"odhsim.io/reminders": reminders}}
	}
	return install.MergePatch(map[string]any{"metadata": metadata})
}

func (u *undoer) restore(ctx context.Context, original *unstructured.Unstructured) error {
	obj := original.DeepCopy()
	obj.SetUID("")
	obj.SetResourceVersion("")
	live, err := u.ReadStored(ctx, obj)
	if err != nil {
		return err
	}
	if live != nil && live.GetDeletionTimestamp() != nil {
		// An update would succeed, and the object would go all the same.
		if err := u.forceGone(ctx, live); err != nil {
			return err
		}
		live = nil
	}
	switch {
	case live != nil:
		obj.SetResourceVersion(live.GetResourceVersion())
		err = u.Client.Update(ctx, obj)
	case obj.GroupVersionKind() == api.CRD:
		return u.InstallCRD(ctx, obj)
	case u.madeByOperators(obj):
		return nil
	default:
		err = u.Client.Create(ctx, obj)
	}
	status := original.Object["status"]
	if err != nil || status == nil || api.Contains(obj.Object["status"], status) {
		return err
	}
	obj.Object["status"] = status
	return u.Client.Status().Update(ctx, obj)
}

func (u *undoer) madeByOperators(obj *unstructured.Unstructured) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.ContainsFunc(u.byOperators, func(request controlplane.Request) bool {
		return request.Name == obj.GetName() && request.Namespace == obj.GetNamespace()
	})
}

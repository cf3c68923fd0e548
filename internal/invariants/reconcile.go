package invariants

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/testbed"
)

// ErrNoPlatform means that a DataScienceCluster cannot be tried, whatever its spec.
var ErrNoPlatform = errors.New("a plain DSCInitialization does not become Ready")

// initializePlatform gives a DataScienceCluster, or a module's object, the DSCInitialization that it needs.
func (t *trial) initializePlatform(ctx context.Context) error {
	var err error
	switch {
	case t.kind.Stored.GVK.Kind == api.DataScienceCluster.Kind:
		err = t.Initialize(ctx, fields{})
	case t.isOwnKind() && t.Target.Module != nil:
		err = t.PrepareForModule(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoPlatform, err)
	}
	return nil
}

// reconcile sends a sequence. After each write that is admitted it lets the target finish, and calls afterEach unless
// that is nil. It returns nil if there is no object in the end, or the target would not rest.
func (t *trial) reconcile(ctx context.Context, sequence mutation.Sequence, afterEach func() error) (*unstructured.Unstructured, error) {
	if err := t.initializePlatform(ctx); err != nil {
		return nil, err
	}
	created, err := t.sendAll(ctx, sequence, store, func(_ mutation.Write, response testbed.Response) error {
		if response.Object == nil {
			return nil
		}
		if err := t.WaitUntilSteady(ctx); err != nil {
			return err
		}
		if afterEach == nil {
			return nil
		}
		return afterEach()
	})
	if errors.Is(err, testbed.ErrNeverIdle) {
		t.noteViolation("restless", "", "%v", err)
		return nil, nil
	}
	if !created {
		return nil, err
	}
	stored := t.readStored(ctx)
	return stored.Object, stored.Err
}

func reconciles(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	// denied holds a user for each verb and resource that RBAC has refused.
	var denied sync.Map
	stopObserving := t.cluster.Plane.Audit.Observe(func(request controlplane.Request) {
		if request.Forbidden {
			denied.Store(request.Verb+" "+request.Resource, request.User)
		}
	})
	defer stopObserving()
	t.Log.Reset()
	newDeployments := t.watchNewDeployments()
	obj, err := t.reconcile(ctx, sequence, func() error { return t.checkStatus(ctx) })
	deployments := newDeployments()
	for what, user := range denied.Range {
		t.noteViolation(fmt.Sprint("denied ", what), "", "RBAC does not let %s %s", user, what)
	}
	_, panicReport, panicked := strings.Cut(t.Log.String(), "Observed a panic")
	if panicked {
		t.noteViolation("panic", "", "the target panicked: %.200s", panicReport)
	}
	if obj != nil && t.isOwnKind() {
		return t.checkOwnRemoval(ctx, obj, deployments)
	}
	if obj == nil || obj.GetKind() != api.DataScienceCluster.Kind {
		return err
	}
	t.checkRemoved(ctx, switchedOff(t.Release.Components, obj))
	if err := t.Do(ctx, testbed.Request{Verb: testbed.Delete, Object: obj}).Err; err != nil {
		return fmt.Errorf("deleting the DataScienceCluster: %w", err)
	}
	t.checkRemoved(ctx, t.Release.Components.Kinds())
	return nil
}

// checkStatus waits for the status of the last write, and checks that each component that is called Ready is there and available.
func (t *trial) checkStatus(ctx context.Context) error {
	live, err := t.WaitUntilReconciled(ctx, t.object(t.kind.Stored.GVK.Version, nil))
	if errors.Is(err, testbed.ErrIgnored) {
		t.noteViolation("ignored", "", "%v", err)
		return nil
	}
	if err != nil {
		return err
	}
	t.noteVerdict()
	for _, component := range t.Release.Components.Kinds() {
		ready := api.StatusOf(live).Condition(component.ReadyCondition())
		if ready == nil || ready.Status != metav1.ConditionTrue {
			continue
		}
		if missing := await.Now(ctx, t.Client, await.Query{Kind: component.GVK()}, await.Exists); missing != nil {
			t.noteViolation("false ready", "", "%s is True, but %v", ready.Type, missing)
		}
		if unavailable := await.Now(ctx, t.Client, testbed.OperandsOf(component), testbed.Available); unavailable != nil {
			t.noteViolation("false ready", "", "%s is True, but %v", ready.Type, unavailable)
		}
	}
	return nil
}

// switchedOff returns the components that have a state of their own in a DataScienceCluster, and are not on.
func switchedOff(components release.Components, dsc *unstructured.Unstructured) []api.Component {
	var off []api.Component
	for _, component := range components {
		if component.Key != "" && component.StateIn(dsc) == common.Removed {
			off = append(off, component.Component)
		}
	}
	return off
}

func (t *trial) checkRemoved(ctx context.Context, components []api.Component) {
	for _, component := range components {
		for _, query := range []await.Query{{Kind: component.GVK()}, testbed.OperandsOf(component)} {
			// A module's kind is served only once the module has been deployed.
			if _, err := query.List(ctx, t.Client); meta.IsNoMatchError(err) {
				continue
			}
			left := t.Await(ctx, query, await.Gone)
			if left != nil && ctx.Err() == nil {
				t.noteViolation("left behind", "", "%s is off, but %v", component.Name(), left)
				return
			}
		}
	}
}

func transitionTimes(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	before, err := t.reconcile(ctx, sequence, nil)
	if before == nil {
		return err
	}
	// Times are in whole seconds, so one that moves within the same second would not show.
	if err := await.NextSecond(ctx); err != nil {
		return err
	}
	label := fields{"metadata": fields{"name": before.GetName(), "labels": fields{"odhsim.io/touched": "true"}}}
	addLabel := mutation.Write{Verb: testbed.Patch, Version: t.kind.Stored.GVK.Version, Body: label}
	labelled, err := t.send(ctx, addLabel, store)
	// A label that is refused starts no pass, so there is nothing to judge.
	if err != nil || labelled.Err != nil {
		return err
	}
	if err := t.WaitUntilSteady(ctx); err != nil {
		return err
	}
	after := t.readStored(ctx)
	if after.Err != nil {
		return fmt.Errorf("reading the object after adding a label: %w", after.Err)
	}
	for _, old := range api.StatusOf(before).Conditions {
		now := api.StatusOf(after.Object).Condition(old.Type)
		if now == nil || now.Status != old.Status {
			continue
		}
		t.noteVerdict()
		if !now.LastTransitionTime.Equal(&old.LastTransitionTime) {
			const field = "status.conditions[*].lastTransitionTime"
			t.noteViolation(field, field, "adding a label moved the time of condition %s, which is still %s", old.Type, old.Status)
			break
		}
	}
	return nil
}

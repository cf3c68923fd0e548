package invariants

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/scenarios/mutation"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/await"
	"github.com/odhsim/odhsim/sim/controlplane"
)

// settlesForPickUp is how many quiet periods a target gets after a disturbance.
const settlesForPickUp = 5

// prepare gives a DataScienceCluster the DSCInitialization that it needs.
func (t *trial) prepare(ctx context.Context) error {
	if t.kind.Stored.GVK.Kind != api.DataScienceCluster.Kind {
		return nil
	}
	return t.Initialize(ctx, fields{})
}

// reconcile plays a sequence, lets the target come to rest after each write that is admitted, and then calls see.
// It returns nil if there is no object in the end, or the target would not rest.
func (t *trial) reconcile(ctx context.Context, sequence mutation.Sequence, see func(mutation.Write) error) (*unstructured.Unstructured, error) {
	if err := t.prepare(ctx); err != nil {
		return nil, err
	}
	exists, err := t.play(ctx, sequence, false, func(write mutation.Write, response sim.Response) error {
		if response.Err != nil {
			return nil //nolint:nilerr // A refused write leaves nothing to wait for.
		}
		if err := t.Rest(ctx); err != nil || see == nil {
			return err
		}
		return see(write)
	})
	if errors.Is(err, sim.ErrRestless) {
		t.violate("restless", "", "%v", err)
		return nil, nil
	} else if !exists {
		return nil, err
	}
	stored := t.stored(ctx)
	return stored.Object, stored.Err
}

func reconciles(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	var denied sync.Map
	defer t.Plane.Audit.Observe(func(request controlplane.Request) {
		if request.Forbidden {
			denied.Store(request.Verb+" "+request.Resource, request.User)
		}
	})()
	t.Log.Reset()
	obj, err := t.reconcile(ctx, sequence, func(mutation.Write) error { return t.checkStatus(ctx) })
	denied.Range(func(what, user any) bool {
		t.violate(fmt.Sprint("denied ", what), "", "RBAC does not let %s %s", user, what)
		return true
	})
	if _, after, found := strings.Cut(t.Log.String(), "Observed a panic"); found {
		t.violate("panic", "", "the target panicked: %.200s", after)
	}
	if obj == nil || obj.GetKind() != api.DataScienceCluster.Kind {
		return err
	}
	t.checkRemoved(ctx, obj)
	if err := t.Do(ctx, sim.Request{Verb: sim.Delete, Object: obj}).Err; err != nil {
		return err
	}
	t.checkRemoved(ctx, &unstructured.Unstructured{})
	return nil
}

func (t *trial) checkStatus(ctx context.Context) error {
	status, err := t.PickedUp(ctx, t.object(t.kind.Stored.GVK.Version, nil))
	if errors.Is(err, sim.ErrIgnored) {
		t.violate("ignored", "", "%v", err)
		return nil
	} else if err != nil {
		return err
	}
	for _, component := range api.Components {
		if ready := api.StatusOf(status).Condition(component.ReadyCondition()); ready != nil && ready.Status == metav1.ConditionTrue {
			if missing := await.Now(ctx, t.Client, await.Query{Kind: component.GVK()}, await.Exists); missing != nil {
				t.violate("false ready", "", "%s is True, but %v", ready.Type, missing)
			}
			if unavailable := await.Now(ctx, t.Client, sim.OperandsOf(component), sim.Available); unavailable != nil {
				t.violate("false ready", "", "%s is True, but %v", ready.Type, unavailable)
			}
		}
	}
	return nil
}

func (t *trial) checkRemoved(ctx context.Context, dsc *unstructured.Unstructured) {
	for _, component := range api.Components {
		state := api.Text(dsc, "spec", "components", component.Key, "managementState")
		if component.Key == "" && dsc.Object != nil || state != "" && state != "Removed" {
			continue
		}
		for _, query := range []await.Query{{Kind: component.GVK()}, sim.OperandsOf(component)} {
			if left := t.Await(ctx, query, await.Gone); left != nil && ctx.Err() == nil {
				t.violate("left behind", "", "%s is off, but %v", component.Name(), left)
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
	if err := await.NextSecond(ctx); err != nil {
		return err
	}
	touch := fields{"metadata": fields{"name": before.GetName(), "labels": fields{"odhsim.io/touched": "true"}}}
	if _, err := t.send(ctx, mutation.Write{Verb: sim.Patch, Version: t.kind.Stored.GVK.Version, Body: touch}, false); err != nil {
		return err
	}
	if err := t.Rest(ctx); err != nil {
		return err
	}
	after := t.stored(ctx)
	if after.Err != nil {
		return after.Err
	}
	for _, old := range api.StatusOf(before).Conditions {
		if now := api.StatusOf(after.Object).Condition(old.Type); now != nil && now.Status == old.Status && !now.LastTransitionTime.Equal(&old.LastTransitionTime) {
			const field = "status.conditions[*].lastTransitionTime"
			t.violate(field, field, "adding a label moved the time of condition %s, which is still %s", old.Type, old.Status)
			break
		}
	}
	return nil
}

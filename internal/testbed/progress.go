package testbed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
)

// Operands finds the Deployments of the platform.
var Operands = func() await.Query {
	selector, _ := labels.Parse(api.PartOfLabel)
	return await.Query{Kind: api.Deployment, Labels: selector}
}()

// OperandsOf finds the Deployments of one component.
func OperandsOf(component api.Component) await.Query {
	return await.Query{Kind: api.Deployment, Labels: labels.Set{api.PartOfLabel: component.Name()}.AsSelector()}
}

// Available complains of a Deployment whose pods are not all ready.
func Available(deployments []unstructured.Unstructured) error {
	for _, deployment := range deployments {
		wanted, _, _ := unstructured.NestedInt64(deployment.Object, "spec", "replicas")
		ready, _, _ := unstructured.NestedInt64(deployment.Object, "status", "readyReplicas")
		if ready != wanted || deployment.GetDeletionTimestamp() != nil {
			return fmt.Errorf("%s has %d of %d pods ready", deployment.GetName(), ready, wanted)
		}
	}
	return nil
}

// Rest waits until the target is idle and the pods that it asked for are ready. An idle target may only be waiting for those.
func (s *Session) Rest(ctx context.Context) error {
	for {
		unready, err := s.settleWatching(ctx)
		if err != nil || unready == nil && await.Now(ctx, s.Client, Operands, Available) == nil {
			return err
		}
		if err := s.Await(ctx, Operands, Available); err != nil {
			return err
		}
	}
}

// settleWatching counts a change of an operand as work, since the target has yet to answer it.
func (s *Session) settleWatching(ctx context.Context) (unready, err error) {
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		_ = await.Until(watching, s.Client, Operands, func(deployments []unstructured.Unstructured) error {
			if unready = Available(deployments); s.Simulated() {
				s.Plane.Audit.Touch()
			}
			return await.ErrAbsent
		})
	})
	err = s.Settle(ctx)
	stop()
	watcher.Wait()
	return unready, err
}

// ErrIgnored is the failure of a target that has gone idle without reconciling an object.
var ErrIgnored = errors.New("the operator never picks it up")

// PickedUp returns an object once it has conditions for its current generation.
func (s *Session) PickedUp(ctx context.Context, obj *unstructured.Unstructured) (live *unstructured.Unstructured, err error) {
	patience, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_ = s.Quiet(patience, max(2*time.Second, 5*s.Target.Settle))
		stop()
	}()
	var lacking error
	err = await.Until(patience, s.Client, await.For(obj), await.One(func(obj *unstructured.Unstructured) error {
		if live, lacking = obj, api.Current(obj, "Ready"); len(api.StatusOf(obj).Conditions) == 0 {
			lacking = errors.New("it has no conditions")
		}
		return lacking
	}))
	if err != nil && lacking != nil && ctx.Err() == nil {
		return live, fmt.Errorf("%w: %w", ErrIgnored, lacking)
	}
	return live, err
}

package invariants

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/testbed"
)

// This file holds what the invariants do for a target's own kinds, of which the platform knows nothing.

func (t *trial) isOwnKind() bool { return slices.Contains(t.Target.OwnCRDs, t.kind.CRD.Name) }

// ownState returns the conditions of the trial's object, and which Deployments there are.
func (t *trial) ownState(ctx context.Context) (state, error) {
	facts := state{}
	stored := t.readStored(ctx)
	if testbed.IgnoreAbsent(stored.Err) != nil {
		return nil, fmt.Errorf("reading the object: %w", stored.Err)
	}
	if stored.Object != nil {
		for _, condition := range api.StatusOf(stored.Object).Conditions {
			facts[stored.Object.GetKind()+conditionFact+condition.Type] = string(condition.Status) + " " + condition.Reason
		}
	}
	deployments, err := await.Query{Kind: api.Deployment}.List(ctx, t.Client)
	if err != nil {
		return nil, fmt.Errorf("listing the Deployments: %w", err)
	}
	for _, deployment := range deployments.Items {
		// A generated name differs each time.
		if deployment.GetGenerateName() == "" {
			facts["Deployment "+deployment.GetNamespace()+"/"+deployment.GetName()] = "deployed"
		}
	}
	return facts, nil
}

// watchNewDeployments notes the Deployments that the target creates, until the function that it returns is asked for them.
func (t *trial) watchNewDeployments() (made func() []await.Query) {
	var mu sync.Mutex
	var queries []await.Query
	stop := t.cluster.ObserveTarget(func(request controlplane.Request) {
		if request.Code == http.StatusCreated && request.Resource == "deployments" && request.Name != "" {
			mu.Lock()
			defer mu.Unlock()
			queries = append(queries, await.Query{Kind: api.Deployment, Namespace: request.Namespace, Name: request.Name})
		}
	})
	return func() []await.Query {
		stop()
		mu.Lock()
		defer mu.Unlock()
		return queries
	}
}

// checkOwnRemoval deletes an object, which must then go. The Deployments of a module must go with it.
func (t *trial) checkOwnRemoval(ctx context.Context, obj *unstructured.Unstructured, deployments []await.Query) error {
	if err := t.Do(ctx, testbed.Request{Verb: testbed.Delete, Object: obj}).Err; err != nil {
		return fmt.Errorf("deleting the %s: %w", obj.GetKind(), err)
	}
	mustGo := []await.Query{await.For(obj)}
	if t.Target.Module != nil && t.Target.Module.CRD.Name == t.kind.CRD.Name {
		mustGo = append(mustGo, deployments...)
	}
	for _, query := range mustGo {
		left := t.Await(ctx, query, await.Gone)
		if left != nil && ctx.Err() == nil {
			t.noteViolation("left behind", "", "the %s was deleted, but %v", obj.GetKind(), left)
			break
		}
	}
	return nil
}

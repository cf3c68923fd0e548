package simulated

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/odhsim/odhsim/internal/testbed"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/reference/olm"
)

// noteCreation passes over namespaces and CRDs: they outlive a platform in real life too, and are slow to delete.
func (u *undoer) noteCreation(request controlplane.Request) {
	created := request.Code == http.StatusCreated && request.IsWrite()
	if !created || request.Resource == "namespaces" || request.Group == api.CRD.Group {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if request.Name != "" || !slices.Contains(u.byOperators, request) {
		u.byOperators = append(u.byOperators, request)
	}
}

// sweep deletes what the operators made, until they make no more. That is quicker than the garbage collector, and
// also takes what has no owner.
func (u *undoer) sweep(ctx context.Context) error {
	if err := u.sweepOnce(ctx); err != nil {
		return err
	}
	// The time that the first deletions take is ours, and not the target's.
	patient, cancel := u.UntilTimeout(ctx)
	defer cancel()
	for {
		if err := u.WaitForSilence(patient, testbed.EndOfSweep); err != nil {
			return err
		}
		u.mu.Lock()
		done := len(u.byOperators) == 0
		u.mu.Unlock()
		if done {
			return nil
		}
		if err := u.sweepOnce(ctx); err != nil {
			return err
		}
	}
}

// sweepOnce deletes what the operators have made since it was last called.
func (u *undoer) sweepOnce(ctx context.Context) error {
	u.mu.Lock()
	requests := u.byOperators
	u.byOperators = nil
	u.mu.Unlock()
	// The platform's own kinds go first, or their controllers would bring the rest back.
	var owners, rest []*unstructured.Unstructured
	for _, request := range requests {
		resource := schema.GroupVersionResource{Group: request.Group, Version: request.Version, Resource: request.Resource}
		kind, err := u.Client.RESTMapper().KindFor(resource)
		obj := api.Object(kind, request.Namespace, request.Name)
		switch {
		case err != nil || u.installed(obj):
		case request.Name == "":
			rest = append(rest, u.generated(ctx, obj)...)
		case api.UsualName(kind.GroupKind()) != "":
			owners = append(owners, obj)
		default:
			rest = append(rest, obj)
		}
	}
	err := testbed.Remover(u.remove).All(ctx, owners)
	err = errors.Join(err, testbed.Remover(u.remove).All(ctx, rest))
	if !u.restoreConverter(ctx, err) {
		return err
	}
	isService := func(obj *unstructured.Unstructured) bool { return obj.GetKind() == "Service" }
	return testbed.Remover(u.remove).All(ctx, slices.DeleteFunc(rest, isService))
}

// generated finds what a request may have made with generateName, since the audit log then has no name for it.
func (u *undoer) generated(ctx context.Context, like *unstructured.Unstructured) (found []*unstructured.Unstructured) {
	list, _ := await.For(like).List(ctx, u.Client)
	for _, obj := range list.Items {
		isOlder := obj.GetCreationTimestamp().Time.Before(u.began.Truncate(time.Second))
		if obj.GetGenerateName() != "" && len(obj.GetOwnerReferences()) == 0 && !isOlder {
			found = append(found, &obj)
		}
	}
	return found
}

var lostConverter = regexp.MustCompile(`conversion webhook .* "https://([\w-]+)\.([\w-]+)\.svc.*service "[\w-]+" not found`)

// restoreConverter brings back a Service that went with its component, if err shows that objects cannot be read without it.
func (u *undoer) restoreConverter(ctx context.Context, err error) bool {
	parts := lostConverter.FindStringSubmatch(fmt.Sprint(err))
	if parts == nil {
		return false
	}
	service := api.Object(api.Kind("v1", "Service"), parts[2], parts[1])
	service.Object["spec"] = map[string]any{"ports": []any{map[string]any{"port": int64(443)}}}
	if u.Send(ctx, testbed.Request{Verb: testbed.Apply, Object: service}).Err != nil {
		return false
	}
	return u.WaitUntilIdle(ctx) == nil
}

// installed reports whether OLM keeps an object for the operators that the cluster started with, and so would make it again.
func (u *undoer) installed(obj *unstructured.Unstructured) bool {
	isOperator := obj.GroupVersionKind() == api.Operator
	for _, prerequisite := range u.cluster.options.Prerequisites {
		// A long name is cut short.
		isItsOperator := isOperator && olm.Key(obj.GetName()) == olm.Key(prerequisite.Package+"."+prerequisite.Namespace)
		if isItsOperator || obj.GetNamespace() == prerequisite.Namespace {
			return true
		}
	}
	if isOperator {
		return strings.HasSuffix(obj.GetName(), "."+u.Target.Flavour.OperatorNamespace)
	}
	return obj.GetNamespace() == u.Target.Flavour.OperatorNamespace || obj.GetKind() == "ClusterOperator"
}

package sim

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/await"
	"github.com/odhsim/odhsim/sim/controlplane"
	"github.com/odhsim/odhsim/sim/install"
	"github.com/odhsim/odhsim/sim/openshift"
)

// lullsPerSettle is how much shorter than a full settling the pause is that ends a sweep.
const lullsPerSettle = 6

// noteCreation passes over namespaces and CRDs: they outlive a platform in real life too, and are slow to delete.
func (s *Session) noteCreation(request controlplane.Request) {
	if request.Code == http.StatusCreated && request.IsWrite() && request.Resource != "namespaces" && request.Group != api.CRD.Group {
		s.mu.Lock()
		defer s.mu.Unlock()
		if request.Name != "" || !slices.Contains(s.byOperators, request) {
			s.byOperators = append(s.byOperators, request)
		}
	}
}

// sweep deletes what the operators made, until they make no more. That is quicker than the garbage collector, and
// also takes what has no owner.
func (s *Session) sweep(ctx context.Context) error {
	var patient context.Context
	for {
		s.mu.Lock()
		requests := s.byOperators
		s.byOperators = nil
		s.mu.Unlock()
		// The platform's own kinds go first, or their controllers would bring the rest back.
		var owners, rest []*unstructured.Unstructured
		for _, request := range requests {
			kind, err := s.Client.RESTMapper().KindFor(schema.GroupVersionResource{Group: request.Group, Version: request.Version, Resource: request.Resource})
			obj := api.Object(kind, request.Namespace, request.Name)
			switch {
			case err != nil || s.installed(obj):
			case request.Name == "":
				rest = append(rest, s.generated(ctx, obj)...)
			case api.UsualName(kind.GroupKind()) != "":
				owners = append(owners, obj)
			default:
				rest = append(rest, obj)
			}
		}
		err := errors.Join(s.removeAll(ctx, owners), s.removeAll(ctx, rest))
		if s.restoreConverter(ctx, err) {
			err = s.removeAll(ctx, slices.DeleteFunc(rest, func(obj *unstructured.Unstructured) bool { return obj.GetKind() == "Service" }))
		}
		if patient == nil {
			// The time that the first deletions take is ours, and not the target's.
			var cancel context.CancelFunc
			patient, cancel = s.patience(ctx)
			defer cancel()
		}
		if err := errors.Join(err, s.Quiet(patient, s.Target.Settle/lullsPerSettle)); err != nil {
			return err
		}
		s.mu.Lock()
		done := len(s.byOperators) == 0
		s.mu.Unlock()
		if done {
			return nil
		}
	}
}

// generated finds what a request may have made with generateName, since the audit log then has no name for it.
func (s *Session) generated(ctx context.Context, like *unstructured.Unstructured) (found []*unstructured.Unstructured) {
	list, _ := await.For(like).List(ctx, s.Client)
	for _, obj := range list.Items {
		if obj.GetGenerateName() != "" && len(obj.GetOwnerReferences()) == 0 && !obj.GetCreationTimestamp().Time.Before(s.began.Truncate(time.Second)) {
			found = append(found, &obj)
		}
	}
	return found
}

var lostConverter = regexp.MustCompile(`conversion webhook .* "https://([\w-]+)\.([\w-]+)\.svc.*service "[\w-]+" not found`)

// restoreConverter brings back a Service that went with its component, if err shows that objects cannot be read without it.
func (s *Session) restoreConverter(ctx context.Context, err error) bool {
	parts := lostConverter.FindStringSubmatch(fmt.Sprint(err))
	if parts == nil {
		return false
	}
	service := api.Object(api.Kind("v1", "Service"), parts[2], parts[1])
	service.Object["spec"] = map[string]any{"ports": []any{map[string]any{"port": int64(443)}}}
	return s.Client.Patch(ctx, service, applyPatch{install.MergePatch(service.Object)}, client.FieldOwner(install.FieldOwner)) == nil && s.Settle(ctx) == nil
}

// installed reports whether OLM keeps an object for the operators that the cluster started with, and so would make it again.
func (s *Session) installed(obj *unstructured.Unstructured) bool {
	if obj.GroupVersionKind() == api.Operator {
		return strings.HasSuffix(obj.GetName(), "."+s.Target.Flavour.OperatorNamespace) || strings.HasSuffix(obj.GetName(), "."+openshift.OperatorsNamespace)
	}
	return obj.GetNamespace() == s.Target.Flavour.OperatorNamespace || obj.GetKind() == "ClusterOperator"
}

package testbed

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/install"
)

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

// Send sends a request, and does not remember it.
func (i *Info) Send(ctx context.Context, request Request) Response {
	var response Response
	obj := request.Object.DeepCopy()
	response.Err = i.send(collectingWarnings(ctx, &response.Warnings), request, obj)
	if response.Err == nil {
		response.Object = obj
	}
	return response
}

// send leaves the server's answer in obj.
func (i *Info) send(ctx context.Context, request Request, obj *unstructured.Unstructured) error {
	w := client.WithFieldOwner(i.Client, i.FieldManager)
	if !request.Lenient {
		w = client.WithFieldValidation(w, metav1.FieldValidationStrict)
	}
	if request.DryRun {
		w = client.NewDryRunClient(w)
	}
	patch := install.MergePatch(request.Object.Object)
	switch {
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

// A warningCollector adds the server's warnings to the list that a request's context holds, if it holds one.
type warningCollector struct{}

type warningsKey struct{}

func collectingWarnings(ctx context.Context, warnings *[]string) context.Context {
	return context.WithValue(ctx, warningsKey{}, warnings)
}

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warnings, collecting := ctx.Value(warningsKey{}).(*[]string); collecting {
		*warnings = append(*warnings, text)
	}
}

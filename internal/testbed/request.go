package testbed

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/footprint"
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

func (c *Cluster) fieldManager() string {
	if c.Simulated() {
		return install.FieldOwner
	}
	return footprint.Manager
}

func (c *Cluster) send(ctx context.Context, request Request, obj *unstructured.Unstructured) error {
	w := client.WithFieldOwner(c.Client, c.fieldManager())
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

package check

import (
	"errors"
	"io"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestOnlyAVerdictOnTheManifestCounts(t *testing.T) {
	pods := schema.GroupResource{Resource: "pods"}
	forbidden := func(why string) error { return apierrors.NewForbidden(pods, "a", errors.New(why)) }
	internal := func(why string) error { return apierrors.NewInternalError(errors.New(why)) }
	for _, test := range []struct {
		err         error
		object, pod answer
	}{
		{nil, admitted, admitted},
		{apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, "a", nil), refused, refused},
		{internal("pod tolerations (possibly merged) conflict with its namespace whitelist"), refused, refused},
		{apierrors.NewBadRequest(`strict decoding error: unknown field "spec.a"`), refused, undecided},
		{forbidden(`admission webhook "a.example.test" denied the request: no`), refused, undecided},
		{&meta.NoKindMatchError{}, refused, undecided},
		{forbidden(`User "dev" cannot create resource "pods"`), undecided, undecided},
		{forbidden("exceeded quota"), undecided, undecided},
		{forbidden(`violates PodSecurity "restricted:latest"`), undecided, undecided},
		{internal(`failed calling webhook "a.example.test": context deadline exceeded`), undecided, undecided},
		{apierrors.NewTimeoutError("slow", 1), undecided, undecided},
		{apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "a"), undecided, undecided},
		{apierrors.NewUnauthorized("expired"), unanswered, unanswered},
		{io.EOF, unanswered, unanswered},
	} {
		if classify(test.err) != test.object || classifyPod(test.err) != test.pod {
			t.Errorf("%v: got %d for an object and %d for a pod", test.err, classify(test.err), classifyPod(test.err))
		}
	}
}

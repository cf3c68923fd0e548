// Package await waits for a state of the cluster by watching it.
package await

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/await"
)

// A Query selects objects of one Kind. Namespace, Name and Labels narrow it when they are set.
type Query = await.Query

// A Check says what is wrong with the selected objects, or nil. They are sorted by namespace and name.
type Check = await.Check

// Until returns once check passes. If ctx ends first, it returns the check's last complaint.
func Until(ctx context.Context, c client.WithWatch, query Query, check Check) error {
	return await.Until(ctx, c, query, check)
}

// Exists accepts any object.
func Exists(objects []unstructured.Unstructured) error { return await.Exists(objects) }

// Gone accepts no objects.
func Gone(objects []unstructured.Unstructured) error { return await.Gone(objects) }

// One accepts an object that exists and passes check.
func One(check func(*unstructured.Unstructured) error) Check { return await.One(check) }

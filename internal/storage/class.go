package storage

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/controllers"
)

// DefaultClass names the StorageClass that the cluster starts with, and its provisioner. Of two defaults that are made in
// the same second, admission takes the first by name, and this one comes late.
const DefaultClass = "volumes.odhsim.io"

const defaultAnnotation = "storageclass.kubernetes.io/is-default-class"

// AddControllers adds what a cluster's storage driver does.
func AddControllers(mgr manager.Manager) error {
	err := Binder{}.AddTo(mgr)
	if err != nil {
		return fmt.Errorf("adding the controller that binds claims: %w", err)
	}
	pass := func(ctx context.Context, _ client.ObjectKey) error { return yieldToOtherDefault(ctx, mgr.GetClient()) }
	err = builder.ControllerManagedBy(mgr).For(&storagev1.StorageClass{}).Complete(controllers.Reconciler(pass))
	if err != nil {
		return fmt.Errorf("adding the controller of the default StorageClass: %w", err)
	}
	return nil
}

// yieldToOtherDefault keeps our class the default only while the user has none.
func yieldToOtherDefault(ctx context.Context, c client.Client) error {
	var classes storagev1.StorageClassList
	err := c.List(ctx, &classes)
	if err != nil {
		return err
	}
	userHasDefault := slices.ContainsFunc(classes.Items, func(class storagev1.StorageClass) bool {
		return class.Name != DefaultClass && class.Annotations[defaultAnnotation] == "true"
	})
	wanted := strconv.FormatBool(!userHasDefault)
	for _, class := range classes.Items {
		if class.Name == DefaultClass && class.Annotations[defaultAnnotation] != wanted {
			metav1.SetMetaDataAnnotation(&class.ObjectMeta, defaultAnnotation, wanted)
			return c.Update(ctx, &class)
		}
	}
	return nil
}

package testbed

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/odhsim/odhsim/internal/api"
)

// A Module is what is known of a target that is a module operator.
type Module struct {
	// CRD is that of its one object.
	CRD *apiextensionsv1.CustomResourceDefinition
	// Replaces is the component of the reference whose place it takes. It is nil for a module that the platform does not know.
	Replaces *api.Component
	// Spec is that of its object, where the platform does not make it.
	Spec map[string]any
}

// PrepareForModule sets up what the platform gives the target's module before its object, with no DataScienceCluster.
func (s *Session) PrepareForModule(ctx context.Context) error {
	if err := s.Initialize(ctx, map[string]any{}); err != nil {
		return fmt.Errorf("initializing the platform: %w", err)
	}
	config := api.ModuleConfig(s.Target.Module.CRD.Spec.Names.Kind, s.Target.Flavour.ApplicationsNamespace, s.PlatformRelease)
	// The module may have brought the ConfigMap itself, with settings of its own.
	err := s.Do(ctx, Request{Verb: Patch, Object: config}).Err
	if apierrors.IsNotFound(err) {
		err = s.Do(ctx, Request{Verb: Create, Object: config}).Err
	}
	if err != nil {
		return fmt.Errorf("giving the module the platform's version: %w", err)
	}
	return nil
}

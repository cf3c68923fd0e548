package testbed

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
)

// Initialize creates a DSCInitialization, and waits until components can be set up.
func (s *Session) Initialize(ctx context.Context, spec map[string]any) error {
	if err := s.Do(ctx, Request{Verb: Create, Object: api.Singleton(api.DSCInitialization, spec)}).Err; err != nil {
		return err
	}
	return s.AwaitInitialization(ctx)
}

// AwaitInitialization waits until the DSCInitialization is Ready and the gateway has a domain.
func (s *Session) AwaitInitialization(ctx context.Context) error {
	err := s.Await(ctx, await.Query{Kind: api.DSCInitialization}, await.One(func(dsci *unstructured.Unstructured) error {
		if api.StatusOf(dsci).Phase != "Ready" {
			return errors.New("its phase is not Ready")
		}
		return nil
	}))
	if err != nil {
		return err
	}
	return s.Await(ctx, await.Query{Kind: api.GatewayConfig}, await.One(func(config *unstructured.Unstructured) error {
		if s.Release.Has("gateway-domain") && api.Text(config, "status", "domain") == "" {
			return errors.New("it has no domain")
		}
		return nil
	}))
}

// Install marks a prerequisite operator as installed. As with OLM, its CRDs stay when it goes.
func (s *Session) Install(ctx context.Context, prerequisite openshift.Prerequisite) error {
	if err := install.CRDs(ctx, s.Client, s.Config, prerequisite.CRDs()...); err != nil {
		return err
	}
	for _, obj := range prerequisite.Objects() {
		if err := s.Do(ctx, Request{Verb: Apply, Object: obj}).Err; err != nil {
			return err
		}
	}
	return nil
}

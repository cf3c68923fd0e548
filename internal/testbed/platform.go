package testbed

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/catalog"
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

// Install subscribes to a prerequisite operator, unless the cluster has it, and waits until OLM has installed it.
// Close uninstalls it. As with OLM, its CRDs stay.
func (s *Session) Install(ctx context.Context, prerequisite openshift.Prerequisite) error {
	installed, err := catalog.InstalledCSV(ctx, s.Client, prerequisite)
	if err != nil {
		return err
	}
	if installed != "" && installed != prerequisite.CSVName() {
		return Unavailable(fmt.Sprintf("it needs %s, and the cluster has %s", prerequisite.CSVName(), installed))
	}
	ctx, cancel := context.WithTimeout(ctx, s.Target.Timeout)
	defer cancel()
	create := func(ctx context.Context, obj *unstructured.Unstructured) error {
		return s.Do(ctx, Request{Verb: Create, Object: obj}).Err
	}
	if installed != "" {
		return catalog.Configure(ctx, create, prerequisite)
	}
	return catalog.Install(ctx, s.Client, create, prerequisite)
}

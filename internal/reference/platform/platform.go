// Package platform reconciles the objects that set Open Data Hub up as a whole: the DSCInitialization, the
// DataScienceCluster, Auth, the GatewayConfig, and each namespace's bundle of trusted certificates.
package platform

import (
	"fmt"

	"github.com/odhsim/odhsim/internal/reference/engine"
)

// Add adds the controllers.
func Add(env *engine.Env) error {
	if err := checkInputs(env.Release); err != nil {
		return err
	}
	if err := addDSCIController(env); err != nil {
		return err
	}
	if err := addCABundleController(env); err != nil {
		return fmt.Errorf("adding the trustedcabundle controller: %w", err)
	}
	if err := addUninstaller(env); err != nil {
		return err
	}
	for _, controller := range []*engine.Controller{dscController(env.Release), authController(), gatewayController()} {
		if err := env.Add(controller); err != nil {
			return err
		}
	}
	return nil
}

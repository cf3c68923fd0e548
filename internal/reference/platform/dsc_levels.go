package platform

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

const provisioningProgress = "ProvisioningProgress"

// inLevelOrder sorts components by run level, and by name within one.
func inLevelOrder(components release.Components) release.Components {
	sorted := slices.Clone(components)
	slices.SortStableFunc(sorted, func(a, b release.Component) int { return cmp.Compare(a.RunLevel, b.RunLevel) })
	return sorted
}

// applyInLevelOrder sets components up level by level. As the operator is shipped, no level waits for those below it.
func applyInLevelOrder(ctx context.Context, p *engine.Pass) error {
	p.SetTrue(provisioningProgress)
	domain, _, err := gatewayDomain(ctx, p)
	if err != nil {
		return err
	}
	var failed []string
	for _, component := range inLevelOrder(enabledComponents(p)) {
		if domain == "" && needsDomain(component) {
			p.Keep(api.Object(component.GVK(), "", component.ObjectName()))
			failed = append(failed, component.Name())
			continue
		}
		if err := p.Apply(ctx, objectOf(p, component, domain)); err != nil {
			return err
		}
	}
	if len(failed) == 0 {
		return nil
	}
	names := strings.Join(failed, ", ")
	p.SetFalse(componentsReady, "ProvisioningFailed", "Provisioning failed for: "+names)
	return failAfterRemovals(ctx, p, engine.TerminalError("provisioning failed for components: "+names))
}

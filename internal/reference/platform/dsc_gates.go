package platform

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	gateLabel        = "platform.opendatahub.io/upgrade-gate"
	acknowledgements = "odh-upgrade-acks"
)

func concernsGates(configMap client.Object) bool {
	return configMap.GetName() == acknowledgements || configMap.GetLabels()[gateLabel] == "true"
}

// checkUpgradeGates fails while a gate is not acknowledged. It lists each such gate where the administrator is to set it to "true".
func checkUpgradeGates(ctx context.Context, p *engine.Pass) error {
	if len(enabledComponents(p)) == 0 {
		return nil
	}
	gates, err := gatesOfThisVersion(ctx, p)
	if err != nil || len(gates) == 0 {
		return err
	}
	live, err := engine.Find(ctx, p.Client, api.ConfigMap, p.Flavour.OperatorNamespace, acknowledgements)
	if err != nil {
		return err
	}
	if live != nil {
		maps.DeleteFunc(gates, func(key, _ string) bool { return api.Text(live, "data", key) == "true" })
	}
	if len(gates) == 0 {
		return nil
	}
	if err := listClosedGates(ctx, p, live, gates); err != nil {
		return fmt.Errorf("failed to ensure upgrade gates: %w", err)
	}
	keys := slices.Sorted(maps.Keys(gates))
	p.SetFalse(provisioningProgress, "AdminAckRequired", "Upgrade gates not acknowledged: "+strings.Join(keys, ", "))
	return engine.TerminalErrorf("provisioning blocked: %d unacknowledged upgrade gate(s) for version %s", len(keys), p.Installed.Version)
}

// gatesOfThisVersion returns each gate's message by its key.
func gatesOfThisVersion(ctx context.Context, p *engine.Pass) (map[string]string, error) {
	declared := api.List(api.ConfigMap)
	err := p.Cache.List(ctx, declared, client.InNamespace(p.Flavour.OperatorNamespace), client.MatchingLabels{gateLabel: "true"})
	if err != nil {
		return nil, fmt.Errorf("failed to discover cluster gates: %w", err)
	}
	// If two declare the same gate, each pass must pick the same message.
	slices.SortFunc(declared.Items, func(a, b unstructured.Unstructured) int { return cmp.Compare(a.GetName(), b.GetName()) })
	gates := map[string]string{}
	for _, configMap := range declared.Items {
		data, _, _ := unstructured.NestedStringMap(configMap.Object, "data")
		maps.Copy(gates, data)
	}
	prefix := "ack-" + p.Installed.Version.String() + "-"
	maps.DeleteFunc(gates, func(key, _ string) bool { return !strings.HasPrefix(key, prefix) })
	return gates, nil
}

func listClosedGates(ctx context.Context, p *engine.Pass, live *unstructured.Unstructured, closed map[string]string) error {
	wanted := engine.Object(api.ConfigMap, p.Flavour.OperatorNamespace, acknowledgements, engine.Fields{"data": closed})
	if live == nil {
		wanted.SetAnnotations(map[string]string{"platform.opendatahub.io/managed-by": "opendatahub-operator"})
		return p.Client.Create(ctx, wanted)
	}
	if api.Contains(live.Object, wanted.Object) {
		return nil
	}
	// With the version, the patch cannot undo an acknowledgement that has just been written.
	metadata := engine.Fields{"resourceVersion": live.GetResourceVersion()}
	return p.Client.Patch(ctx, live, install.MergePatch(engine.Fields{"metadata": metadata, "data": closed}))
}

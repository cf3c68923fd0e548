package webhook

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
)

func (g guard) kueueNotManaged(_ context.Context, request admission.Request, dsc *unstructured.Unstructured) (string, error) {
	if !isManaged(dsc, "spec", "kueue") {
		return "", nil
	}
	if request.Kind.Version != "v1" && g.Defects.Hit(defects.KueueManagedAdmitted, "spec.components.kueue.managementState is Managed") {
		return "", nil
	}
	return "Managed is no longer supported as a managementState", nil
}

// v1WriteLosesNothing looks for components that the write would switch off. A release with no guard only records the
// loss, which the conversion itself cannot know of.
func (g guard) v1WriteLosesNothing(ctx context.Context, request admission.Request, dsc *unstructured.Unstructured) (string, error) {
	if request.Kind.Version != "v1" || request.Operation != admissionv1.Update {
		return "", nil
	}
	stored, err := g.listLive(ctx, api.DataScienceCluster.GroupKind())
	if len(stored) == 0 {
		return "", err
	}
	var managed []string
	for _, key := range g.Release.Conversion.V2Only {
		if isManaged(&stored[0], "spec", key) {
			managed = append(managed, key)
			g.Defects.Hit(defects.V1WriteDropsComponents, "%s goes from Managed to Removed", key)
		}
	}
	if len(managed) == 0 && g.Release.Has(maasUnderAIGateway) {
		g.noteMaaSMoving(&stored[0], dsc)
	}
	if len(managed) == 0 {
		g.noteSettingsLost(&stored[0])
	}
	if len(managed) == 0 || !g.Release.Has(v1WriteGuard) {
		return "", nil
	}
	return fmt.Sprintf("cannot modify DataScienceCluster using v1 API: v2-only components are currently Managed: [%s]. "+
		"Use the v2 API instead, or first disable v2-only components via v2 API.", strings.Join(managed, ", ")), nil
}

// noteSettingsLost records each setting that v1 has no place for, and that does not come back from it by itself.
func (g guard) noteSettingsLost(stored *unstructured.Unstructured) {
	for _, key := range g.Release.Conversion.V2Only {
		// This stanza travels in an annotation.
		if key == "aigateway" {
			continue
		}
		stanza, _, _ := unstructured.NestedMap(stored.Object, "spec", "components", key)
		for _, setting := range slices.Sorted(maps.Keys(stanza)) {
			if setting != stateField || slices.Contains(g.Release.Conversion.LeftEmpty, key) {
				g.Defects.Hit(defects.V1WriteDropsSettings, "%s.%s is erased", key, setting)
			}
		}
	}
}

func (g guard) warnOfOldMaaS(dsc *unstructured.Unstructured) []string {
	if !g.Release.Has(maasUnderAIGateway) || !isManaged(dsc, "spec", "kserve", "modelsAsService") {
		return nil
	}
	return []string{"spec.components.kserve.modelsAsService is deprecated; use spec.components.aigateway.modelsAsAService instead. " +
		"Clear to Removed after migration (re-enabling is blocked). The field remains respected at least through 3.6."}
}

package webhook

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	stateField = "managementState"
	// keptAnnotation carries through v1 what it has no fields for. Only the corrected reference uses it.
	keptAnnotation = "odhsim.io/v2-components"
)

// sections are the parts of a DataScienceCluster that have an entry for each component.
var sections = []string{"spec", "status"}

// componentsIn returns the entries of a section, to be changed in place. The object must have been through rewriteDSC.
func componentsIn(dsc *unstructured.Unstructured, section string) engine.Fields {
	return dsc.Object[section].(engine.Fields)["components"].(engine.Fields)
}

func isManaged(dsc *unstructured.Unstructured, section string, component ...string) bool {
	path := slices.Concat([]string{section, "components"}, component, []string{stateField})
	return api.Text(dsc, path...) == string(common.Managed)
}

// convertDSC changes an object in place. What the wanted version has no field for is lost.
func (c converter) convertDSC(dsc *unstructured.Unstructured, wanted schema.GroupVersionKind) error {
	if err := rewriteDSC(c.release, dsc); err != nil {
		return err
	}
	if wanted == api.DataScienceCluster {
		c.dscToV2(dsc)
	} else {
		c.dscToV1(dsc)
	}
	dsc.SetGroupVersionKind(wanted)
	return rewriteDSC(c.release, dsc)
}

func (c converter) dscToV1(dsc *unstructured.Unstructured) {
	installed := engine.Fields{}
	for name, key := range c.release.Conversion.InstalledComponents {
		installed[name] = isManaged(dsc, "status", key)
	}
	dsc.Object["status"].(engine.Fields)["installedComponents"] = installed
	if c.keepsV2Only() {
		c.keepV2Only(dsc)
	}
	if c.release.Has(maasUnderAIGateway) {
		c.aiGatewayToV1(dsc)
	}
	for older, newer := range c.release.Conversion.Renames {
		renameComponent(dsc, newer, older)
	}
	renameConditions(dsc, "AIPipelines", "DataSciencePipelines")
}

func (c converter) dscToV2(dsc *unstructured.Unstructured) {
	for older, newer := range c.release.Conversion.Renames {
		renameComponent(dsc, older, newer)
	}
	renameConditions(dsc, "DataSciencePipelines", "AIPipelines")
	v2Only := c.allRemoved()
	kept := takeAnnotation(dsc, keptAnnotation)
	if c.keepsV2Only() {
		// Without the annotation, they are all Removed.
		_ = api.Reshape(json.RawMessage(kept), &v2Only)
	}
	for _, section := range sections {
		maps.Copy(componentsIn(dsc, section), v2Only[section])
	}
	if c.release.Has(maasUnderAIGateway) {
		aiGatewayToV2(dsc)
	}
}

// keepsV2Only is true of the corrected reference. A release with the guard loses as much as ever, and refuses the write
// instead. That is enough until one of those components has settings besides its state.
func (c converter) keepsV2Only() bool {
	if c.release.Has(v1WriteGuard) {
		return c.release.HasDefect(defects.V1WriteDropsSettings) && !c.defects.On(defects.V1WriteDropsSettings)
	}
	return !c.defects.On(defects.V1WriteDropsComponents)
}

// allRemoved returns, by section, the entries that v1 has no place for, as they arrive from v1.
func (c converter) allRemoved() map[string]engine.Fields {
	conversion := c.release.Conversion
	removed := map[string]engine.Fields{"spec": {}, "status": {}}
	for _, key := range conversion.V2Only {
		if !slices.Contains(conversion.LeftEmpty, key) {
			removed["spec"][key] = engine.Fields{stateField: string(common.Removed)}
		}
	}
	renamed := slices.Collect(maps.Values(conversion.Renames))
	inV1 := c.statusEntries("v1")
	for key := range c.statusEntries("v2") {
		if _, hasPlace := inV1[key]; !hasPlace && !slices.Contains(renamed, key) {
			removed["status"][key] = engine.Fields{stateField: string(common.Removed)}
		}
	}
	return removed
}

func (c converter) statusEntries(version string) map[string]apiextensionsv1.JSONSchemaProps {
	root := c.release.Schema(api.DataScienceCluster.GroupKind().WithVersion(version))
	return root.Properties["status"].Properties["components"].Properties
}

// keepV2Only saves the entries that v1 has no place for in an annotation, unless they would come back as they are.
func (c converter) keepV2Only(dsc *unstructured.Unstructured) {
	kept := c.allRemoved()
	for section, entries := range kept {
		for key := range entries {
			entries[key] = componentsIn(dsc, section)[key]
		}
	}
	for _, key := range c.release.Conversion.LeftEmpty {
		if api.Text(dsc, "spec", "components", key, stateField) != "" {
			kept["spec"][key] = componentsIn(dsc, "spec")[key]
		}
	}
	if !reflect.DeepEqual(kept, c.allRemoved()) {
		setAnnotation(dsc, keptAnnotation, api.JSON(kept))
	}
}

func renameComponent(dsc *unstructured.Unstructured, from, to string) {
	for _, section := range sections {
		entries := componentsIn(dsc, section)
		entries[to] = entries[from]
		delete(entries, from)
	}
}

func renameConditions(dsc *unstructured.Unstructured, from, to string) {
	conditions, _ := dsc.Object["status"].(engine.Fields)["conditions"].([]any)
	for _, item := range conditions {
		condition := item.(engine.Fields)
		name, _ := condition["type"].(string)
		condition["type"] = strings.ReplaceAll(name, from, to)
	}
}

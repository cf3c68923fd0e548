package release

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
)

type (
	definition = apiextensionsv1.CustomResourceDefinition
	version    = apiextensionsv1.CustomResourceDefinitionVersion
	property   = apiextensionsv1.JSONSchemaProps
	validation = apiextensionsv1.CustomResourceValidation
)

// A schemaEdit changes the CRD of one kind. Each of its values is a JSON merge patch, and null takes a thing away.
type schemaEdit struct {
	Kind string `json:"kind"`
	// Versions changes whole versions, by name.
	Versions map[string]json.RawMessage `json:"versions"`
	// Fields changes or adds the schema at each dotted path, in every version or in Only that one.
	Fields map[string]json.RawMessage `json:"fields"`
	Only   string                     `json:"only"`
}

// CRDs returns a project's definitions as a flavour of the release publishes them, apart from those of the components.
// They are the caller's to change.
func (r *Release) CRDs(project api.Project, flavour api.Flavour) ([]*definition, error) {
	if project == api.ProjectKMM {
		return r.KMM().CRDs()
	}
	if project != api.ProjectODH {
		return generatedCRDs(project)
	}
	var crds []*definition
	for _, shared := range slices.Concat(r.platformCRDs(), r.OtherCRDs) {
		crd := shared.DeepCopy()
		setNamespaceDefaults(crd, flavour)
		crds = append(crds, crd)
	}
	return crds, nil
}

// Schema returns that of one of the platform's kinds, which must not be changed. It is nil if the version is not served.
func (r *Release) Schema(kind schema.GroupVersionKind) *property {
	for _, crd := range r.platformCRDs() {
		if found := schemaOf(crd, kind); found != nil {
			return found
		}
	}
	return nil
}

// Stored returns one of the platform's kinds in the version that the release stores it in.
func (r *Release) Stored(kind schema.GroupKind) schema.GroupVersionKind {
	for _, crd := range r.platformCRDs() {
		for _, served := range crd.Spec.Versions {
			if crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind && served.Storage {
				return kind.WithVersion(served.Name)
			}
		}
	}
	return kind.WithVersion("")
}

func schemaOf(crd *definition, kind schema.GroupVersionKind) *property {
	if crd.Spec.Group != kind.Group || crd.Spec.Names.Kind != kind.Kind {
		return nil
	}
	for _, served := range crd.Spec.Versions {
		if served.Name == kind.Version && served.Schema != nil {
			return served.Schema.OpenAPIV3Schema
		}
	}
	return nil
}

func (r *Release) mustBuildPlatformCRDs() []*definition {
	crds, err := r.buildPlatformCRDs()
	if err != nil {
		panic(fmt.Errorf("building the CRDs of release %s: %w", r.Name, err))
	}
	return crds
}

func (r *Release) buildPlatformCRDs() ([]*definition, error) {
	text, err := readWithShapes("releases/datasciencecluster.yaml")
	if err != nil {
		return nil, err
	}
	var written struct{ CRD *definition }
	if err := json.Unmarshal(text, &written); err != nil {
		return nil, err
	}
	generated, err := generatedCRDs(api.ProjectODH)
	if err != nil {
		return nil, err
	}
	crds := append([]*definition{written.CRD}, generated...)
	for _, edit := range r.edits {
		if edit.isForWorkload() {
			continue
		}
		i := slices.IndexFunc(crds, func(crd *definition) bool { return crd.Spec.Names.Kind == edit.Kind })
		if i < 0 {
			return nil, fmt.Errorf("there is no kind %q", edit.Kind)
		}
		if err := edit.apply(crds[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", edit.Kind, err)
		}
	}
	return crds, nil
}

func (e schemaEdit) apply(crd *definition) error {
	var kept []version
	for _, served := range crd.Spec.Versions {
		patch, changed := e.Versions[served.Name]
		if isNull(patch) {
			continue
		}
		if changed {
			if err := mergeInto(&served, patch); err != nil {
				return fmt.Errorf("version %s: %w", served.Name, err)
			}
		}
		kept = append(kept, served)
		if e.Only != "" && e.Only != served.Name {
			continue
		}
		// In this order a field comes before those below it.
		for _, field := range slices.Sorted(maps.Keys(e.Fields)) {
			if err := editField(served.Schema.OpenAPIV3Schema, strings.Split(field, "."), e.Fields[field]); err != nil {
				return fmt.Errorf("%s in %s: %w", field, served.Name, err)
			}
		}
	}
	crd.Spec.Versions = kept
	return nil
}

func editField(parent *property, path []string, patch json.RawMessage) error {
	if parent.Items != nil {
		// A path goes through a list to its items.
		parent = parent.Items.Schema
	}
	name := path[0]
	field, exists := parent.Properties[name]
	var err error
	switch {
	case !exists && (len(path) > 1 || isNull(patch)):
		return fmt.Errorf("there is no field %q", name)
	case len(path) > 1:
		err = editField(&field, path[1:], patch)
	case isNull(patch):
		delete(parent.Properties, name)
		return nil
	default:
		err = mergeInto(&field, patch)
	}
	if parent.Properties == nil {
		parent.Properties = map[string]property{}
	}
	parent.Properties[name] = field
	return err
}

func isNull(patch json.RawMessage) bool { return string(patch) == "null" }

func mergeInto[T any](value *T, patch json.RawMessage) error {
	before, err := json.Marshal(value)
	if err != nil {
		return err
	}
	after, err := jsonpatch.MergePatch(before, patch)
	if err != nil {
		return err
	}
	var merged T
	err = json.Unmarshal(after, &merged)
	*value = merged
	return err
}

// setNamespaceDefaults makes the fields that default to one of ODH's namespaces default to the flavour's.
func setNamespaceDefaults(crd *definition, flavour api.Flavour) {
	usual := namespaceFields(api.ODH)
	wanted := namespaceFields(flavour)
	WalkSchemas(crd, func(name string, field *property) {
		namespace, isNamespace := usual[name]
		if isNamespace && field.Default != nil && string(field.Default.Raw) == strconv.Quote(namespace) {
			// A deep copy of a schema shares its default with the original, so the default is replaced and not changed.
			field.Default = &apiextensionsv1.JSON{Raw: []byte(strconv.Quote(wanted[name]))}
		}
	})
}

func namespaceFields(flavour api.Flavour) map[string]string {
	return map[string]string{
		"applicationsNamespace": flavour.ApplicationsNamespace,
		"namespace":             flavour.MonitoringNamespace,
		"workbenchNamespace":    flavour.WorkbenchNamespace,
		"registriesNamespace":   flavour.RegistriesNamespace,
	}
}

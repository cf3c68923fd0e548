package reference

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/component"
	"github.com/odhsim/odhsim/internal/reference/webhook"
	"github.com/odhsim/odhsim/internal/target"
)

// Installation returns what a cluster needs before the reference can run one project on it.
func Installation(project api.Project, flavour api.Flavour) (target.Installation, error) {
	installation := target.Installation{Name: "reference-" + string(project), Namespace: flavour.OperatorNamespace}
	for _, kind := range webhook.ConvertedKinds {
		if api.ProjectOf(kind.Group) == project {
			installation.Converts = append(installation.Converts, api.CRDName(kind))
		}
	}
	unchanged := func(text string) string { return text }
	objects, err := install.Fixtures("reference/"+string(project)+"-*.yaml", unchanged)
	if err != nil {
		return installation, fmt.Errorf("reading the reference's roles and webhooks: %w", err)
	}
	for _, obj := range objects {
		if obj.GetKind() == "ClusterRole" {
			installation.RBAC = append(installation.RBAC, obj)
		} else {
			installation.Webhooks = append(installation.Webhooks, obj)
		}
	}
	installation.CRDs, err = CRDs(project, flavour)
	return installation, err
}

// CRDs returns a project's definitions, with the flavour's defaults.
func CRDs(project api.Project, flavour api.Flavour) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	files, err := fs.Glob(fixtures.Files, "crds/*.yaml")
	if err != nil {
		return nil, fmt.Errorf("listing the reference's CRDs: %w", err)
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, file := range files {
		group, _, _ := strings.Cut(path.Base(file), "_")
		if api.ProjectOf(group) != project {
			continue
		}
		crd, err := readCRD(file)
		if err != nil {
			return nil, fmt.Errorf("reading the reference's %s: %w", file, err)
		}
		setNamespaceDefaults(crd, flavour)
		crds = append(crds, crd)
		if crd.Spec.Names.Kind == api.DataScienceCluster.Kind {
			crds = append(crds, component.CRDs(crd)...)
		}
	}
	return crds, nil
}

func readCRD(file string) (*apiextensionsv1.CustomResourceDefinition, error) {
	data, err := fixtures.Files.ReadFile(file)
	if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	err = yaml.Unmarshal(data, crd)
	return crd, err
}

// setNamespaceDefaults makes the fields that default to one of the platform's namespaces default to the flavour's.
func setNamespaceDefaults(crd *apiextensionsv1.CustomResourceDefinition, flavour api.Flavour) {
	defaults := map[string]string{
		"applicationsNamespace": flavour.ApplicationsNamespace,
		"namespace":             flavour.MonitoringNamespace,
		"workbenchNamespace":    flavour.WorkbenchNamespace,
		"registriesNamespace":   flavour.RegistriesNamespace,
	}
	openshift.WalkSchemas(crd, func(field string, schema *apiextensionsv1.JSONSchemaProps) {
		if defaults[field] == "" || schema.Default == nil {
			return
		}
		// The service mesh also has a field called namespace, which is the same in every flavour.
		if string(schema.Default.Raw) == `"istio-system"` {
			return
		}
		schema.Default.Raw = []byte(strconv.Quote(defaults[field]))
	})
}

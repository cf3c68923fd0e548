package reference

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/component"
	"github.com/odhsim/odhsim/internal/reference/conversion"
	"github.com/odhsim/odhsim/internal/target"
)

// Installation returns what a cluster needs before the reference can run one project on it.
func Installation(project api.Project, flavour api.Flavour) (target.Installation, error) {
	installation := target.Installation{Name: "reference-" + string(project), Namespace: flavour.OperatorNamespace}
	for _, kind := range conversion.Kinds {
		if api.ProjectOf(kind.Group) == project {
			installation.Converts = append(installation.Converts, api.CRDName(kind))
		}
	}
	objects, err := install.Fixtures("reference/"+string(project)+"-*.yaml", strings.NewReplacer().Replace)
	if err != nil {
		return installation, err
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
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		group, _, _ := strings.Cut(strings.TrimPrefix(file, "crds/"), "_")
		return api.ProjectOf(group) != project
	})
	defaults := map[string]string{
		"applicationsNamespace": flavour.ApplicationsNamespace, "namespace": flavour.MonitoringNamespace,
		"workbenchNamespace": flavour.WorkbenchNamespace, "registriesNamespace": flavour.RegistriesNamespace,
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, file := range files {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		data, err := fixtures.Files.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(data, crd)
		}
		if err != nil {
			return nil, err
		}
		openshift.WalkSchemas(crd, func(field string, schema *apiextensionsv1.JSONSchemaProps) {
			if defaults[field] != "" && schema.Default != nil && string(schema.Default.Raw) != `"istio-system"` {
				schema.Default.Raw = []byte(strconv.Quote(defaults[field]))
			}
		})
		if crds = append(crds, crd); crd.Spec.Names.Kind == api.DataScienceCluster.Kind {
			crds = append(crds, component.CRDs(crd)...)
		}
	}
	return crds, nil
}

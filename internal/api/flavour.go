package api

import "fmt"

// A Flavour is a build of the operator, with the defaults that are compiled into it.
type Flavour struct {
	Name    string
	Product string
	// Package is the operator's name in OLM.
	Package               string
	OperatorNamespace     string
	ApplicationsNamespace string
	MonitoringNamespace   string
	WorkbenchNamespace    string
	RegistriesNamespace   string
	AdminGroup            string
}

// The two flavours.
var (
	ODH = Flavour{
		Name:                  "odh",
		Product:               "Open Data Hub",
		Package:               "opendatahub-operator",
		OperatorNamespace:     "openshift-operators",
		ApplicationsNamespace: "opendatahub",
		MonitoringNamespace:   "opendatahub",
		WorkbenchNamespace:    "opendatahub",
		RegistriesNamespace:   "odh-model-registries",
		AdminGroup:            "odh-admins",
	}
	RHOAI = Flavour{
		Name:                  "rhoai",
		Product:               "OpenShift AI Self-Managed",
		Package:               "rhods-operator",
		OperatorNamespace:     "redhat-ods-operator",
		ApplicationsNamespace: "redhat-ods-applications",
		MonitoringNamespace:   "redhat-ods-monitoring",
		WorkbenchNamespace:    "rhods-notebooks",
		RegistriesNamespace:   "rhoai-model-registries",
		AdminGroup:            "rhods-admins",
	}
)

// FlavourNamed returns a flavour; the empty name means ODH.
func FlavourNamed(name string) (Flavour, error) {
	switch name {
	case "", ODH.Name:
		return ODH, nil
	case RHOAI.Name:
		return RHOAI, nil
	}
	return Flavour{}, fmt.Errorf("unknown flavour %q: choose odh or rhoai", name)
}

// A Project is one of the three programs that implement the APIs in scope.
type Project string

// The projects.
const (
	ProjectODH Project = "odh"
	ProjectKMM Project = "kmm"
	ProjectOLM Project = "olm"
)

// Projects lists them all.
var Projects = []Project{ProjectODH, ProjectKMM, ProjectOLM}

// ProjectOf returns the project that implements an API group in scope.
func ProjectOf(group string) Project {
	switch group {
	case PreflightValidation.Group:
		return ProjectKMM
	case Operator.Group:
		return ProjectOLM
	}
	return ProjectODH
}

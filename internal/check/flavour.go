package check

import (
	"slices"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
)

// flavourFields are where a manifest may name one of a flavour's namespaces.
var flavourFields = []fieldpath.Path{
	{"metadata", "namespace"},
	{"metadata", "name"},
	{"metadata", "annotations", api.ProfileNamespaceAnnotation},
	{"spec", "applicationsNamespace"},
	{"spec", "monitoring", "namespace"},
	{"spec", "components", "workbenches", "workbenchNamespace"},
	{"spec", "components", "modelregistry", "registriesNamespace"},
}

// flavourNamedBy returns the flavour that is subscribed to, or else the one whose namespaces the objects name, or "".
func flavourNamedBy(subscriptions []subscription, objects []manifest.Object) string {
	if len(subscriptions) > 0 {
		return subscriptions[len(subscriptions)-1].flavour.Name
	}
	rhoaiNames := []string{
		api.RHOAI.OperatorNamespace, api.RHOAI.ApplicationsNamespace, api.RHOAI.MonitoringNamespace,
		api.RHOAI.WorkbenchNamespace, api.RHOAI.RegistriesNamespace, api.RHOAI.Package,
	}
	flavour := ""
	for _, obj := range objects {
		applications := api.Text(obj.Unstructured, "spec", "applicationsNamespace")
		if kindOf(obj) == api.DSCInitialization.GroupKind() && applications == api.ODH.ApplicationsNamespace {
			return api.ODH.Name
		}
		for _, field := range flavourFields {
			if slices.Contains(rhoaiNames, api.Text(obj.Unstructured, field...)) {
				flavour = api.RHOAI.Name
			}
		}
	}
	return flavour
}

package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/testbed"
)

type (
	fields = map[string]any
	object = unstructured.Unstructured
)

// A Load is one kind of work to measure.
type Load struct {
	Name, About string
	// Project is empty for a load from a file.
	Project api.Project
	// Size is how many namespaces, workloads, Modules or requests it has by default; 1 if it cannot be scaled.
	Size int
	// Deploys is set if the work depends on the components' manifests, for which the reference has stand-ins.
	Deploys bool

	// setUp runs once, before the first round.
	setUp func(context.Context, *Runner) error
	// nextChange returns the next round's work, after undoing the last round's if need be.
	nextChange func(context.Context, *Runner) (change, error)
}

// Loads lists them all.
var Loads = []Load{
	{
		Name: "install", Project: api.ProjectODH, Size: 1, Deploys: true,
		About: "Create a DataScienceCluster with 13 components, until it is Ready",
		setUp: withJobSet, nextChange: installComponents,
	},
	{
		Name: "toggle", Project: api.ProjectODH, Size: 1, Deploys: true,
		About: "Switch Ray on, until it is Ready",
		setUp: withPlatform("Removed"), nextChange: switchRayOn,
	},
	{
		Name: "drift", Project: api.ProjectODH, Size: 1, Deploys: true,
		About: "Change a component's image, until it is restored",
		setUp: withPlatform("Managed"), nextChange: changeRayImage,
	},
	{
		Name: "restart", Project: api.ProjectODH, Size: 1, Deploys: true,
		About: "Kill the operator and switch Ray on as it returns, until that is Ready",
		setUp: withPlatform("Removed"), nextChange: restartAndSwitchRayOn,
	},
	{
		Name: "ca-bundle", Project: api.ProjectODH, Size: 50,
		About: "Change the CA bundle, until each namespace has it",
		setUp: withNamespaces, nextChange: changeCABundle,
	},
	{
		Name: "inject", Project: api.ProjectODH, Size: 25,
		About: "Create notebooks that name a profile, until each shows its resources",
		setUp: withProfile, nextChange: createNotebooks,
	},
	{
		Name: "preflight", Project: api.ProjectKMM, Size: 10,
		About: "Create a PreflightValidation, until every Module is verified",
		setUp: withModules, nextChange: validateModules,
	},
	{
		Name: "conversion", Project: api.ProjectODH, Size: 50,
		About: "Dry-run a v1 DSCInitialization, which is converted both ways",
		setUp: requireConversionWebhook, nextChange: dryRuns(api.DSCInitialization.GroupKind().WithVersion("v1")),
	},
	{
		Name: "admission", Project: api.ProjectODH, Size: 50,
		About: "Dry-run a v2 DataScienceCluster through its webhooks",
		setUp: requireAdmissionWebhook, nextChange: dryRuns(api.DataScienceCluster),
	},
}

// Named returns the loads with these names or in these files, or all the built-in ones if there are none.
func Named(names ...string) ([]Load, error) {
	var chosen []Load
	var known []string
	for _, load := range Loads {
		known = append(known, load.Name)
		if len(names) == 0 || slices.Contains(names, load.Name) {
			chosen = append(chosen, load)
		}
	}
	for _, name := range names {
		if slices.Contains(known, name) {
			continue
		}
		if !isFile(name) {
			return nil, fmt.Errorf("unknown load %q: choose from %s, or give a file", name, strings.Join(known, ", "))
		}
		load, err := fromFile(name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(chosen, func(other Load) bool { return other.Name == load.Name }) {
			return nil, fmt.Errorf("%s: another load is called %s too", name, load.Name)
		}
		chosen = append(chosen, load)
	}
	return chosen, nil
}

// ID is that of the load's case in a result.
func (l Load) ID() string { return "load/" + l.Name }

// appliesTo reports whether the target implements the project that does this load's work.
func (l Load) appliesTo(target testbed.Target) bool {
	return l.Project == "" || target.Kind == testbed.Reference || slices.Contains(target.Implements, l.Project)
}

// scaledSize multiplies the size of a load that has one. A scale of 0 means 1.
func (l Load) scaledSize(scale float64) int {
	if l.Size <= 1 {
		return 1
	}
	scaled := float64(l.Size) * cmp.Or(scale, 1)
	return max(1, int(scaled))
}

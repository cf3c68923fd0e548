package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/steps"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workloads"
)

type (
	fields = map[string]any
	object = unstructured.Unstructured
)

// A Load is one kind of work to measure.
type Load struct {
	Name, About string
	Project     api.Project
	// Size is how many namespaces, workloads, Modules or requests it has by default; 1 if it cannot be scaled.
	Size int
	// Deploys is set if the work depends on the components' manifests, for which the reference has stand-ins.
	Deploys bool

	prepare func(context.Context, *Rig) error
	// change returns the next round's work, after undoing the last round's if need be.
	change func(context.Context, *Rig) (change, error)
}

// Loads lists them all.
var Loads = []Load{
	{"install", "Create a DataScienceCluster with 13 components, until it is Ready", api.ProjectODH, 1, true, withJobSet, install},
	{"toggle", "Switch Ray on, until it is Ready", api.ProjectODH, 1, true, withPlatform("Removed"), toggle},
	{"drift", "Change a component's image, until it is restored", api.ProjectODH, 1, true, withPlatform("Managed"), drift},
	{"restart", "Kill the operator and switch Ray on as it returns, until that is Ready", api.ProjectODH, 1, true, withPlatform("Removed"), restart},
	{"ca-bundle", "Change the CA bundle, until each namespace has it", api.ProjectODH, 50, false, withNamespaces, fanOut},
	{"inject", "Create notebooks that name a profile, until each shows its resources", api.ProjectODH, 25, false, withProfile, inject},
	{"preflight", "Create a PreflightValidation, until every Module is verified", api.ProjectKMM, 10, false, withModules, preflight},
	{"conversion", "Dry-run a v1 DSCInitialization, which is converted both ways", api.ProjectODH, 50, false, withConverter, dryRuns(api.DSCInitialization.GroupKind().WithVersion("v1"))},
	{"admission", "Dry-run a v2 DataScienceCluster through its webhooks", api.ProjectODH, 50, false, withAdmission, dryRuns(api.DataScienceCluster)},
}

// Named returns the loads with these names, or all of them if there are none.
func Named(names ...string) ([]Load, error) {
	var chosen []Load
	var all []string
	for _, load := range Loads {
		if all = append(all, load.Name); len(names) == 0 || slices.Contains(names, load.Name) {
			chosen = append(chosen, load)
		}
	}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("unknown load %q: choose from %s", name, strings.Join(all, ", "))
		}
	}
	return chosen, nil
}

func components(state string, keys ...string) *object {
	states := fields{}
	for _, key := range keys {
		states[key] = fields{"managementState": state}
	}
	return api.Singleton(api.DataScienceCluster, fields{"components": states})
}

func holds(obj *object, condition string) bool {
	current := api.StatusOf(obj).Condition(condition)
	return current != nil && current.Status == metav1.ConditionTrue && api.Current(obj, condition) == nil
}

func install(ctx context.Context, r *Rig) (change, error) {
	var keys []string
	for _, component := range api.Components {
		if component.Key != "" && component.Key != "kueue" {
			keys = append(keys, component.Key)
		}
	}
	dsc := components("Managed", keys...)
	err := r.remove(ctx, dsc)
	if err == nil {
		err = r.awaitRemoval(ctx, api.Components...)
	}
	return change{writes: []testbed.Request{{Verb: testbed.Create, Object: dsc}}, watch: await.For(dsc), shows: func(obj *object) bool { return holds(obj, "Ready") }}, err
}

var ray = api.Component{Key: "ray", Kind: "Ray"}

func toggle(ctx context.Context, r *Rig) (change, error) {
	on := components("Managed", ray.Key)
	err := r.write(ctx, testbed.Patch, components("Removed", ray.Key))
	if err == nil {
		err = r.awaitRemoval(ctx, ray)
	}
	return change{writes: []testbed.Request{{Verb: testbed.Patch, Object: on}}, watch: await.For(on), shows: func(obj *object) bool {
		return api.Contains(obj.Object["spec"], on.Object["spec"]) && holds(obj, ray.ReadyCondition())
	}}, err
}

func restart(ctx context.Context, r *Rig) (change, error) {
	work, err := toggle(ctx, r)
	work.restart = true
	return work, err
}

func drift(ctx context.Context, r *Rig) (change, error) {
	list, err := testbed.OperandsOf(ray).List(ctx, r.Client)
	if err != nil || len(list.Items) == 0 {
		return change{}, cmp.Or(err, fmt.Errorf("%s has no Deployment", ray.Kind))
	}
	before, main := list.Items[0], fieldpath.Path{"spec", "template", "spec", "containers", "0"}
	image := main.Child("image").In(before.Object)
	edited := api.Object(api.Deployment, before.GetNamespace(), before.GetName())
	edited.Object["spec"] = fields{"template": fields{"spec": fields{"containers": []any{fields{"name": main.Child("name").In(before.Object), "image": "example.test/drifted"}}}}}
	return change{writes: []testbed.Request{{Verb: testbed.Apply, Object: edited}}, watch: await.For(edited), shows: func(obj *object) bool {
		return obj.GetGeneration() > before.GetGeneration() && main.Child("image").In(obj.Object) == image
	}}, nil
}

func fanOut(_ context.Context, r *Rig) (change, error) {
	mark := fmt.Sprintf("# round %d.", r.round)
	dsci := api.Singleton(api.DSCInitialization, fields{"trustedCABundle": fields{"customCABundle": mark + "\n" + steps.Certificate()}})
	return change{
		writes: []testbed.Request{{Verb: testbed.Patch, Object: dsci}}, watch: await.Query{Kind: api.ConfigMap, Name: "odh-trusted-ca-bundle"}, effects: r.size,
		shows: func(obj *object) bool {
			return strings.HasPrefix(obj.GetNamespace(), namespacePrefix) && obj.GetNamespace() < numbered(namespacePrefix, r.size) && strings.Contains(api.Text(obj, "data", "odh-ca-bundle.crt"), mark)
		},
	}, nil
}

func inject(ctx context.Context, r *Rig) (work change, err error) {
	resources := fieldpath.Path(api.Notebook.Path("containers")).Child("0").Child("resources").Child("requests")
	work = change{watch: await.Query{Kind: api.Notebook.Kind, Namespace: r.Namespace}, effects: r.size, shows: func(obj *object) bool { return resources.In(obj.Object) != nil }}
	for i := range r.size {
		notebook := workloads.Minimal(api.Notebook, r.Namespace, numbered("notebook-", i), profileName)
		// A stopped notebook has no pod, which would only measure the scheduler.
		notebook.SetAnnotations(map[string]string{api.ProfileAnnotation: profileName, workloads.StoppedAnnotation: "true"})
		work.writes, err = append(work.writes, testbed.Request{Verb: testbed.Create, Object: notebook}), cmp.Or(err, r.remove(ctx, notebook))
	}
	return work, cmp.Or(err, r.Await(ctx, await.Query{Kind: api.Kind("apps/v1", "StatefulSet"), Namespace: r.Namespace}, await.Gone))
}

func preflight(ctx context.Context, r *Rig) (change, error) {
	validation := api.Object(api.PreflightValidation, "", "bench")
	validation.Object["spec"] = fields{"kernelVersion": r.Kernel}
	return change{writes: []testbed.Request{{Verb: testbed.Create, Object: validation}}, watch: await.For(validation), shows: func(obj *object) bool {
		entries, _ := fieldpath.Path{"status", "modules"}.In(obj.Object).([]any)
		return len(entries) == r.size && !slices.ContainsFunc(entries, func(entry any) bool { return !api.Contains(entry, fields{"verificationStatus": "True"}) })
	}}, r.remove(ctx, validation)
}

// ID is that of the load's case in a result.
func (l Load) ID() string { return "load/" + l.Name }

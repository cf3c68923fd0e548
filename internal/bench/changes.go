package bench

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/steps"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workloads"
)

// A change is the timed work of one round.
type change struct {
	writes []testbed.Request
	// restart is set if the target is restarted just before the writes.
	restart bool
	// watch selects the objects in which the writes take effect.
	watch await.Query
	// hasEffect reports whether one of those objects shows the effect. If it is nil, the answers to the writes are timed.
	hasEffect func(*object) bool
	// effects is how many objects must show it for the round to end; 0 means 1.
	effects int
}

// ray is the component that the loads switch and disturb.
var ray = api.Component{Key: "ray", Kind: "Ray"}

// clusterWith returns a DataScienceCluster that has these components in one management state.
func clusterWith(state string, keys ...string) *object {
	components := fields{}
	for _, key := range keys {
		components[key] = fields{"managementState": state}
	}
	return api.Singleton(api.DataScienceCluster, fields{"components": components})
}

// isTrue reports whether a condition is True for the object's present generation.
func isTrue(obj *object, conditionType string) bool {
	condition := api.StatusOf(obj).Condition(conditionType)
	return condition != nil && condition.Status == metav1.ConditionTrue && api.Current(obj, conditionType) == nil
}

// singleWrite returns a change whose effect shows in the object that it writes.
func singleWrite(verb testbed.Verb, obj *object, hasEffect func(*object) bool) change {
	return change{writes: []testbed.Request{{Verb: verb, Object: obj}}, watch: await.For(obj), hasEffect: hasEffect}
}

func installComponents(ctx context.Context, r *Runner) (change, error) {
	var keys []string
	for _, component := range r.Release.Components {
		// Kueue never becomes ready as Managed.
		if component.Key != "" && component.Key != "kueue" {
			keys = append(keys, component.Key)
		}
	}
	dsc := clusterWith("Managed", keys...)
	err := r.deleteFromLastRound(ctx, dsc)
	if err != nil {
		return change{}, err
	}
	err = r.awaitRemoval(ctx, r.Release.Components.Kinds()...)
	if err != nil {
		return change{}, err
	}
	isReady := func(obj *object) bool { return isTrue(obj, "Ready") }
	return singleWrite(testbed.Create, dsc, isReady), nil
}

func switchRayOn(ctx context.Context, r *Runner) (change, error) {
	err := r.write(ctx, testbed.Patch, clusterWith("Removed", ray.Key))
	if err != nil {
		return change{}, fmt.Errorf("switching Ray off: %w", err)
	}
	err = r.awaitRemoval(ctx, ray)
	if err != nil {
		return change{}, err
	}
	switchedOn := clusterWith("Managed", ray.Key)
	isOnAndReady := func(obj *object) bool {
		return api.Contains(obj.Object["spec"], switchedOn.Object["spec"]) && isTrue(obj, ray.ReadyCondition())
	}
	return singleWrite(testbed.Patch, switchedOn, isOnAndReady), nil
}

func restartAndSwitchRayOn(ctx context.Context, r *Runner) (change, error) {
	work, err := switchRayOn(ctx, r)
	work.restart = true
	return work, err
}

func changeRayImage(ctx context.Context, r *Runner) (change, error) {
	deployments, err := testbed.OperandsOf(ray).List(ctx, r.Client)
	if err != nil {
		return change{}, fmt.Errorf("listing the Deployments of %s: %w", ray.Kind, err)
	}
	if len(deployments.Items) == 0 {
		return change{}, fmt.Errorf("%s has no Deployment", ray.Kind)
	}
	original := deployments.Items[0]
	firstContainer := fieldpath.Path{"spec", "template", "spec", "containers", "0"}
	name := firstContainer.Child("name").In(original.Object)
	image := firstContainer.Child("image").In(original.Object)

	container := fields{"name": name, "image": "example.test/drifted"}
	edited := api.Object(api.Deployment, original.GetNamespace(), original.GetName())
	edited.Object["spec"] = fields{"template": fields{"spec": fields{"containers": []any{container}}}}
	isRestored := func(obj *object) bool {
		return obj.GetGeneration() > original.GetGeneration() && firstContainer.Child("image").In(obj.Object) == image
	}
	return singleWrite(testbed.Apply, edited, isRestored), nil
}

func changeCABundle(_ context.Context, r *Runner) (change, error) {
	// The comment tells this round's bundle from the last one's.
	comment := fmt.Sprintf("# round %d.", r.roundsBegun)
	bundle := fields{"customCABundle": comment + "\n" + steps.Certificate()}
	dsci := api.Singleton(api.DSCInitialization, fields{"trustedCABundle": bundle})
	hasNewBundle := func(configMap *object) bool {
		// An earlier, larger load may have left namespaces with higher numbers.
		namespace := configMap.GetNamespace()
		inThisLoad := strings.HasPrefix(namespace, namespacePrefix) && namespace < numbered(namespacePrefix, r.size)
		return inThisLoad && strings.Contains(api.Text(configMap, "data", "odh-ca-bundle.crt"), comment)
	}
	return change{
		writes:    []testbed.Request{{Verb: testbed.Patch, Object: dsci}},
		watch:     await.Query{Kind: api.ConfigMap, Name: "odh-trusted-ca-bundle"},
		hasEffect: hasNewBundle,
		effects:   r.size,
	}, nil
}

func createNotebooks(ctx context.Context, r *Runner) (change, error) {
	requests := fieldpath.Path(api.Notebook.Path("containers")).Child("0").Child("resources").Child("requests")
	work := change{
		watch:     await.Query{Kind: api.Notebook.Kind, Namespace: r.Namespace},
		hasEffect: func(notebook *object) bool { return requests.In(notebook.Object) != nil },
		effects:   r.size,
	}
	for i := range r.size {
		notebook := workloads.Minimal(api.Notebook, r.Namespace, numbered("notebook-", i), profileName)
		// A stopped notebook has no pod, which would only measure the scheduler.
		notebook.SetAnnotations(map[string]string{api.ProfileAnnotation: profileName, workloads.StoppedAnnotation: "true"})
		err := r.deleteFromLastRound(ctx, notebook)
		if err != nil {
			return change{}, err
		}
		work.writes = append(work.writes, testbed.Request{Verb: testbed.Create, Object: notebook})
	}
	statefulSets := await.Query{Kind: api.Kind("apps/v1", "StatefulSet"), Namespace: r.Namespace}
	return work, r.Await(ctx, statefulSets, await.Gone)
}

func validateModules(ctx context.Context, r *Runner) (change, error) {
	validation := api.Object(api.PreflightValidation, "", "bench")
	validation.Object["spec"] = fields{"kernelVersion": r.Kernel}
	err := r.deleteFromLastRound(ctx, validation)
	if err != nil {
		return change{}, err
	}
	allVerified := func(obj *object) bool {
		entries, _ := fieldpath.Path{"status", "modules"}.In(obj.Object).([]any)
		for _, entry := range entries {
			// The word depends on the release of KMM.
			if !api.Contains(entry, fields{"verificationStatus": "True"}) && !api.Contains(entry, fields{"verificationStatus": "Success"}) {
				return false
			}
		}
		return len(entries) == r.size
	}
	return singleWrite(testbed.Create, validation, allVerified), nil
}

// dryRuns times the server's answers to creating an object of a kind.
func dryRuns(kind schema.GroupVersionKind) func(context.Context, *Runner) (change, error) {
	return func(_ context.Context, r *Runner) (change, error) {
		var work change
		for range r.size {
			request := testbed.Request{Verb: testbed.Create, Object: api.Singleton(kind, fields{}), DryRun: true}
			work.writes = append(work.writes, request)
		}
		return work, nil
	}
}

package steps

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/blang/semver/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

var moduleSteps = needingSimulator([]Step{
	{
		Phrase: "the module is switched on",
		Meaning: "Has the platform give the target's module its object and its configuration. " +
			"It skips the scenario for a target that is no module",
		Example: "the module is switched on",
		run:     switchModuleOn,
	},
	{
		Phrase:  "a ready module",
		Meaning: "Switches the module on, waits until it is Ready and has settled, and notes what it has made",
		Example: "a ready module",
		run:     readyModule,
	},
	{
		Phrase:  "the module is switched off",
		Meaning: "Has the platform delete the module's object, and waits until that has gone",
		Example: "the module is switched off",
		run:     onModule(switchModuleOff),
	},
	{
		Phrase:  "the module is Ready",
		Meaning: "Its object is Ready, status.observedGeneration is current, and the DataScienceCluster, if it has the module, says so too",
		Example: "the module is Ready",
		run:     onModule(expectModuleReady),
	},
	{
		Phrase:  "the module has observed its generation",
		Meaning: "status.observedGeneration is current, whether or not the module is Ready",
		Example: "the module has observed its generation",
		run:     onModule(expectGenerationObserved),
	},
	{
		Phrase:  "the module is not Ready, or is Degraded",
		Meaning: "Its conditions say that something is wrong",
		Example: "the module is not Ready, or is Degraded",
		run:     onModule(expectModuleUnwell),
	},
	{
		Phrase: "the module reports the platform's version",
		Meaning: `The entry "platform" of status.releases has that version. ` +
			"It skips the scenario for a module that has no such entry, which the platform allows",
		Example: "the module reports the platform's version",
		run:     onModule(expectPlatformVersion),
	},
	{
		Phrase:  "the module's platform is upgraded",
		Meaning: "Raises the version in the module's configuration, and restarts the target",
		Example: "the module's platform is upgraded",
		run:     onModule(upgradePlatform),
	},
	{
		Phrase:  "I change the module's spec",
		Meaning: "Changes one field, chosen from the schema, that can be changed back",
		Example: "I change the module's spec",
		run:     onModule(changeModuleSpec),
	},
	{
		Phrase:  "I undo the change of the module's spec",
		Meaning: "Gives that field its earlier value",
		Example: "I undo the change of the module's spec",
		run:     onModule(undoSpecChange),
	},
	{
		Phrase:  "the module's pods crash",
		Meaning: "Makes the main image of each of its Deployments crash",
		Example: "the module's pods crash",
		run:     onReadyModule(crashModulePods),
	},
	{
		Phrase:  "I delete the module's (what:Deployments|other objects)",
		Meaning: "Deletes what it has made, apart from namespaces, CRDs, volume claims, pods and jobs",
		Example: "I delete the module's Deployments",
		run:     onReadyModule(deleteOperands),
	},
	{
		Phrase:  "the module brings them back",
		Meaning: "Each object that was deleted has a successor",
		Example: "the module brings them back",
		run:     onReadyModule(expectOperandsBack),
	},
	{
		Phrase:  "I change the images of the module's Deployments",
		Meaning: "Gives the first container of each another image",
		Example: "I change the images of the module's Deployments",
		run:     onReadyModule(changeOperandImages),
	},
	{
		Phrase:  "the module restores the images",
		Meaning: "Each has its own image again",
		Example: "the module restores the images",
		run:     onReadyModule(expectImagesRestored),
	},
	{
		Phrase:  "the module has left its objects as they were",
		Meaning: "Once it has settled, nothing that it had made is replaced or has a new generation",
		Example: "the module has left its objects as they were",
		run:     onReadyModule(expectOperandsUntouched),
	},
	{
		Phrase:  "nothing of the module is left",
		Meaning: "All that it had made has gone, apart from namespaces, CRDs and volume claims",
		Example: "nothing of the module is left",
		run:     onReadyModule(expectNothingLeft),
	},
	{
		Phrase:  "no CRD has gone with the module",
		Meaning: "Once it has settled, each CRD that there was when it was Ready is still there",
		Example: "no CRD has gone with the module",
		run:     onReadyModule(expectCRDsKept),
	},
	{
		Phrase:  "the module writes nothing at rest",
		Meaning: "It sends no write for 16 times the target's settle, in one of two such periods. Leases and events do not count",
		Example: "the module writes nothing at rest",
		run:     onReadyModule(expectNoWrites),
	},
})

// errNoModule is the reason that a module's scenarios are skipped for other targets.
const errNoModule = testbed.Unavailable("it is for a target that is a module")

// A moduleRun is the state of a scenario in which the target's module has been switched on.
type moduleRun struct {
	*testbed.Module
	schemas *schemas.Kind
	// object selects the module's own object.
	object await.Query
	// platformVersion is what its configuration says, and reportsVersion is set once its status has been seen to answer that.
	platformVersion string
	reportsVersion  bool
	// undo is the patch that takes the last change of its spec back.
	undo fields

	// atReady is what there was when the module was Ready. It is nil unless the scenario began with a ready module.
	atReady *moduleSnapshot
	// deleted are those of its objects that the scenario has deleted.
	deleted []*unstructured.Unstructured

	stopObserving func()
	mu            sync.Mutex
	// writes are the target's, since the module was switched on.
	writes []controlplane.Request
}

type moduleStep func(context.Context, *World, *moduleRun, args) error

// onModule makes a step that needs the module to have been switched on.
func onModule(step moduleStep) func(context.Context, *World, args) error {
	return func(ctx context.Context, w *World, a args) error {
		if w.Target.Module == nil {
			return errNoModule
		}
		if w.module == nil {
			return Mistake("the module has not been switched on")
		}
		return step(ctx, w, w.module, a)
	}
}

// onReadyModule makes a step that needs to know what the module has made.
func onReadyModule(step moduleStep) func(context.Context, *World, args) error {
	return onModule(func(ctx context.Context, w *World, m *moduleRun, a args) error {
		if m.atReady == nil {
			return Mistake(`this step needs "a ready module" before it`)
		}
		return step(ctx, w, m, a)
	})
}

func switchModuleOn(ctx context.Context, w *World, _ args) error {
	module := w.Target.Module
	if module == nil {
		return errNoModule
	}
	if w.module != nil {
		return Mistake("a scenario switches the module on only once")
	}
	kind, err := schemas.New(module.CRD)
	if err != nil {
		return fmt.Errorf("compiling the module's schemas: %w", err)
	}
	m := &moduleRun{Module: module, schemas: kind, platformVersion: w.PlatformRelease}
	m.stopObserving = w.simulator.observeTarget(m.noteRequest)
	w.module = m
	if module.Replaces != nil {
		m.object = await.Query{Kind: module.Replaces.GVK(), Name: module.Replaces.ObjectName()}
		return switchOnThroughPlatform(ctx, w, m)
	}
	m.object = await.Query{Kind: kind.Stored.GVK, Name: kind.ObjectName}
	if err := w.PrepareForModule(ctx); err != nil {
		return err
	}
	spec := module.Spec
	if spec == nil {
		spec = fields{}
	}
	err = w.send(ctx, mustSucceed, testbed.Request{Verb: testbed.Create, Object: object(m.object, fields{"spec": spec})})
	if err != nil {
		return fmt.Errorf("creating the module's object with the spec that the target file gives: %w", err)
	}
	return nil
}

func switchOnThroughPlatform(ctx context.Context, w *World, m *moduleRun) error {
	if err := w.initialize(ctx, fields{}); err != nil {
		return err
	}
	// The platform takes over a ConfigMap that the module has brought, and deletes it in the end. This write has it put back.
	config := api.ModuleConfig(m.Replaces.Kind, w.Target.Flavour.ApplicationsNamespace, m.platformVersion)
	if err := w.Do(ctx, testbed.Request{Verb: testbed.Patch, Object: config}).Err; testbed.IgnoreAbsent(err) != nil {
		return fmt.Errorf("keeping the module's own settings: %w", err)
	}
	return w.send(ctx, mustSucceed, m.requestForState(testbed.Create, "Managed"))
}

// requestForState returns a write that gives the replaced component a state in the DataScienceCluster.
func (m *moduleRun) requestForState(verb testbed.Verb, state string) testbed.Request {
	content := specWithState(fields{}, []string{m.Replaces.Key}, state)
	return testbed.Request{Verb: verb, Object: object(singleton(api.DataScienceCluster), content)}
}

func readyModule(ctx context.Context, w *World, a args) error {
	if err := switchModuleOn(ctx, w, a); err != nil {
		return err
	}
	m := w.module
	if err := expectModuleReady(ctx, w, m, a); err != nil {
		return err
	}
	w.allowRest(ctx, testbed.Done)
	var err error
	m.atReady, err = takeSnapshot(ctx, w, m)
	return err
}

// allowRest waits for a silence, or for half the time-out. A target that never rests is for one scenario to complain of, not all.
func (w *World) allowRest(ctx context.Context, silence testbed.Silence) {
	ctx, cancel := context.WithTimeout(ctx, w.timeout/2)
	defer cancel()
	_ = w.WaitForSilence(ctx, silence)
}

func switchModuleOff(ctx context.Context, w *World, m *moduleRun, _ args) error {
	request := testbed.Request{Verb: testbed.Delete, Object: object(m.object, fields{})}
	if m.Replaces != nil {
		request = m.requestForState(testbed.Patch, "Removed")
	}
	if err := w.send(ctx, mustSucceed, request); err != nil {
		return err
	}
	return w.expect(ctx, eventually, m.object, func(objects []unstructured.Unstructured) error {
		if len(objects) == 0 {
			return nil
		}
		return fmt.Errorf("it does not go, and has the finalizers %q", objects[0].GetFinalizers())
	})
}

// observedItsGeneration looks only where the platform does, and not at the generations of the conditions.
func observedItsGeneration(obj *unstructured.Unstructured) error {
	observed, _, _ := unstructured.NestedInt64(obj.Object, "status", "observedGeneration")
	if observed != obj.GetGeneration() {
		return fmt.Errorf("status.observedGeneration is %d, and it is at generation %d", observed, obj.GetGeneration())
	}
	return nil
}

func isTrue(obj *unstructured.Unstructured, conditionType string) bool {
	condition := api.StatusOf(obj).Condition(conditionType)
	return condition != nil && condition.Status == metav1.ConditionTrue
}

func isReadyModule(obj *unstructured.Unstructured) error {
	ready := api.StatusOf(obj).Condition("Ready")
	if ready == nil {
		return errors.New("it has no condition Ready")
	}
	if ready.Status != metav1.ConditionTrue {
		return fmt.Errorf("Ready is %s: %s", ready.Status, oneLine(ready.Reason+" "+ready.Message))
	}
	return observedItsGeneration(obj)
}

func expectModuleReady(ctx context.Context, w *World, m *moduleRun, _ args) error {
	err := w.expect(ctx, eventually, m.object, await.One(isReadyModule))
	if m.Replaces == nil {
		return err
	}
	dsc := singleton(api.DataScienceCluster)
	if errors.Is(err, await.ErrAbsent) {
		// The platform says why it could not create the object, such as a field that the module's schema lacks.
		refusal := w.expect(ctx, already, dsc, each(hasCondition(fields{"type": "ProvisioningSucceeded", "status": "True"}, "")))
		return errors.Join(err, refusal)
	}
	if err != nil {
		return err
	}
	// This wait keeps no evidence, so that a later failure shows the module's own conditions.
	return w.Await(ctx, dsc, each(hasCondition(fields{"type": m.Replaces.ReadyCondition(), "status": "True"}, "")))
}

func expectGenerationObserved(ctx context.Context, w *World, m *moduleRun, _ args) error {
	return w.expect(ctx, eventually, m.object, await.One(observedItsGeneration))
}

func expectModuleUnwell(ctx context.Context, w *World, m *moduleRun, _ args) error {
	return w.expect(ctx, eventually, m.object, await.One(func(obj *unstructured.Unstructured) error {
		if isTrue(obj, "Ready") && !isTrue(obj, "Degraded") {
			return errors.New("it is Ready, and not Degraded")
		}
		return nil
	}))
}

func reportedPlatformVersion(obj *unstructured.Unstructured) string {
	version, _ := fieldpath.Path{"status", "releases", "platform", "version"}.In(obj.Object).(string)
	return version
}

func expectPlatformVersion(ctx context.Context, w *World, m *moduleRun, _ args) error {
	if !m.reportsVersion {
		live := w.Read(ctx, object(m.object, fields{}))
		if live.Err != nil {
			return fmt.Errorf("reading the module's object: %w", live.Err)
		}
		if reportedPlatformVersion(live.Object) == "" {
			return testbed.Unavailable(`the module reports no release "platform", so the platform cannot tell when it has been upgraded`)
		}
		m.reportsVersion = true
	}
	return w.expect(ctx, eventually, m.object, await.One(func(obj *unstructured.Unstructured) error {
		reported := reportedPlatformVersion(obj)
		if reported != m.platformVersion {
			return fmt.Errorf(`its release "platform" has version %q, and the platform waits for %q`, reported, m.platformVersion)
		}
		return nil
	}))
}

// upgradePlatform also restarts the module's operator, since a real upgrade replaces its pods.
func upgradePlatform(ctx context.Context, w *World, m *moduleRun, _ args) error {
	version, err := semver.Parse(m.platformVersion)
	if err != nil {
		return fmt.Errorf("reading the platform's version: %w", err)
	}
	version.Patch++
	m.platformVersion = version.String()
	config := api.ModuleConfig(m.object.Kind.Kind, w.Target.Flavour.ApplicationsNamespace, m.platformVersion)
	// The reference stays at its version, and would else put that back.
	config.SetAnnotations(map[string]string{unmanagedAnnotation: "false"})
	if err := w.send(ctx, mustSucceed, testbed.Request{Verb: testbed.Patch, Object: config}); err != nil {
		return err
	}
	return w.RestartTarget(ctx)
}

func (w *World) stopWatchingModule() {
	if w.module != nil {
		w.module.stopObserving()
	}
}

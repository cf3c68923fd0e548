package steps

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/testbed"
)

var platformSteps = []Step{
	{
		Phrase:  "a DSCInitialization[ with {spec:yaml}]",
		Meaning: "Creates it with this spec, and waits until it is Ready and the gateway has a domain",
		Example: `a DSCInitialization with {monitoring: {managementState: Managed}}`,
		run:     createInitialization,
	},
	{
		Phrase: "a[ (ready:ready)] platform[ with {components:list} (state:Managed|Unmanaged)][ with components {specs:yaml}]",
		Meaning: "Creates a DataScienceCluster, after a default DSCInitialization if there is none, " +
			"and waits until it has been reconciled, or is Ready",
		Example: `a ready platform with "ray" and "dashboard" Managed`,
		run:     createPlatform,
	},
	{
		Phrase:  "I set {components:list} to (state:Managed|Unmanaged|Removed)",
		Meaning: "Patches the components' management state",
		Example: `I set "ray" to Removed`,
		run:     setComponentStates,
	},
	{
		Phrase:  "{components:list} (is|are)[ (timing:still|already)] (state:Managed|Unmanaged|Removed)",
		Meaning: "The stored spec has this state for the components",
		Example: `"sparkoperator" is still Managed`,
		run:     expectComponentStates,
	},
	{
		Phrase:    "the {operators:list} (operator is|operators are) installed",
		Meaning:   "Subscribes to prerequisite operators, and waits until OLM has installed them. A version may follow an @",
		Example:   `the "jobset" and "kueue@1.1.0" operators are installed`,
		Simulated: true,
		run:       installOperators,
	},
	{
		Phrase:  "the {operators:list} (operator is|operators are) not installed",
		Meaning: "Skips the scenario on a cluster that came with one of these operators",
		Example: `the "jobset" operator is not installed`,
		run:     requireNoOperators,
	},
	{
		Phrase:    "the {kind:text} API is[ (not:not)] served",
		Meaning:   "Creates or deletes the CRD of a kind that the platform looks for",
		Example:   `the "InferenceService" API is not served`,
		Simulated: true,
		run:       serveAPI,
	},
}

// specWithState returns the content of a DataScienceCluster that has these components, and a state for those that are named.
func specWithState(components fields, names []string, state string) fields {
	for _, name := range names {
		components[name] = fields{"managementState": state}
	}
	return fields{"spec": fields{"components": components}}
}

func createInitialization(ctx context.Context, w *World, a args) error {
	spec, err := a.mapping("spec")
	if err != nil {
		return err
	}
	return w.initialize(ctx, spec)
}

func (w *World) initialize(ctx context.Context, spec fields) error {
	dsci := object(singleton(api.DSCInitialization), fields{"spec": spec})
	if err := w.send(ctx, mustSucceed, testbed.Request{Verb: testbed.Create, Object: dsci}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	return w.AwaitInitialization(ctx)
}

func (w *World) initializeIfNeeded(ctx context.Context) error {
	uninitialized := await.Now(ctx, w.Client, await.Query{Kind: api.DSCInitialization}, await.Gone) == nil
	if !uninitialized {
		return nil
	}
	return w.initialize(ctx, fields{})
}

func createPlatform(ctx context.Context, w *World, a args) error {
	specs, err := a.mapping("specs")
	if err != nil {
		return err
	}
	if err := w.initializeIfNeeded(ctx); err != nil {
		return err
	}
	dsc := object(singleton(api.DataScienceCluster), specWithState(specs, a.list("components"), a.choice("state")))
	if err := w.send(ctx, mustSucceed, testbed.Request{Verb: testbed.Create, Object: dsc}); err != nil {
		return err
	}
	want := fields{"type": "ProvisioningSucceeded"}
	if a.given("ready") {
		want = fields{"type": "Ready", "status": "True"}
	}
	return w.expect(ctx, eventually, await.For(dsc), each(hasCondition(want, "")))
}

func setComponentStates(ctx context.Context, w *World, a args) error {
	patch := specWithState(fields{}, a.list("components"), a.choice("state"))
	return w.send(ctx, mustSucceed, testbed.Request{Verb: testbed.Patch, Object: object(singleton(api.DataScienceCluster), patch)})
}

func expectComponentStates(ctx context.Context, w *World, a args) error {
	want := specWithState(fields{}, a.list("components"), a.choice("state"))
	return w.expect(ctx, a.timing(), singleton(api.DataScienceCluster), each(hasFields(want)))
}

func installOperators(ctx context.Context, w *World, a args) error {
	for _, name := range a.list("operators") {
		prerequisite, err := openshift.PrerequisiteNamed(name)
		if err != nil {
			return err
		}
		if err := w.Install(ctx, prerequisite); err != nil {
			return fmt.Errorf("installing the %s operator: %w", name, err)
		}
	}
	return nil
}

func requireNoOperators(ctx context.Context, w *World, a args) error {
	// Each installed operator has an OperatorCondition, named after it and its version.
	conditions, err := await.Query{Kind: api.OperatorCondition}.List(ctx, w.Client)
	if err != nil {
		return fmt.Errorf("listing the installed operators: %w", err)
	}
	for _, name := range a.list("operators") {
		prerequisite, err := openshift.PrerequisiteNamed(name)
		if err != nil {
			return err
		}
		for _, condition := range conditions.Items {
			if strings.HasPrefix(condition.GetName(), prerequisite.Name+".") {
				return testbed.Unavailable("it needs a cluster without " + prerequisite.Name)
			}
		}
	}
	return nil
}

func serveAPI(ctx context.Context, w *World, a args) error {
	kind, known := openshift.APINamed(a.text("kind"))
	if !known {
		return fmt.Errorf("odhsim has no stand-in for kind %q: apply its CRD", a.text("kind"))
	}
	if !a.given("not") {
		return install.CRDsAtOnce(ctx, w.Client, w.Config, cmp.Or(kind.CRDIn(w.Release), kind.CRD()))
	}
	crd := api.Object(api.CRD, "", kind.CRDName())
	response := w.Do(ctx, testbed.Request{Verb: testbed.Delete, Object: crd})
	if client.IgnoreNotFound(response.Err) != nil {
		return fmt.Errorf("deleting the CRD: %w", response.Err)
	}
	return w.Await(ctx, await.For(crd), await.Gone)
}

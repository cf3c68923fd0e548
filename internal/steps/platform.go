package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/testbed"
)

var platformSteps = []Step{
	{
		Phrase:  "a DSCInitialization[ with {yaml}]",
		Meaning: "Creates it with this spec, and waits until it is Ready and the gateway has a domain",
		Example: `a DSCInitialization with {monitoring: {managementState: Managed}}`,
		run: func(ctx context.Context, w *World, a args) error {
			spec, err := a.mapping(0)
			if err != nil {
				return err
			}
			return w.initialize(ctx, spec)
		},
	},
	{
		Phrase: "a[ (ready)] platform[ with {list} (Managed|Unmanaged)][ with components {yaml}]",
		Meaning: "Creates a DataScienceCluster, after a default DSCInitialization if there is none, " +
			"and waits until it has been reconciled, or is Ready",
		Example: `a ready platform with "ray" and "dashboard" Managed`,
		run:     createPlatform,
	},
	{
		Phrase:  "I set {list} to (Managed|Unmanaged|Removed)",
		Meaning: "Patches the components' management state",
		Example: `I set "ray" to Removed`,
		run: func(ctx context.Context, w *World, a args) error {
			patch := fields{"spec": fields{"components": withState(fields{}, a.list(0), a.word(1))}}
			return w.send(ctx, insist, testbed.Request{Verb: testbed.Patch, Object: object(singleton(api.DataScienceCluster), patch)})
		},
	},
	{
		Phrase:  "{list} (is|are)[ (still|already)] (Managed|Unmanaged|Removed)",
		Meaning: "The stored spec has this state for the components",
		Example: `"sparkoperator" is still Managed`,
		run: func(ctx context.Context, w *World, a args) error {
			want := fields{"spec": fields{"components": withState(fields{}, a.list(0), a.word(3))}}
			return w.expect(ctx, a.word(2), singleton(api.DataScienceCluster), each(has(want)))
		},
	},
	{
		Phrase:    "the {list} (operator is|operators are) installed",
		Meaning:   "Marks prerequisite operators as installed, and serves their APIs. A version may follow an @",
		Example:   `the "jobset" and "kueue@1.1.0" operators are installed`,
		Simulated: true,
		run:       installOperators,
	},
	{
		Phrase:  "the {list} (operator is|operators are) not installed",
		Meaning: "Skips the scenario on a cluster that came with one of these operators",
		Example: `the "jobset" operator is not installed`,
		run:     requireNoOperators,
	},
	{
		Phrase:    "the {text} API is[ (not)] served",
		Meaning:   "Creates or deletes the CRD of a kind that the platform looks for",
		Example:   `the "InferenceService" API is not served`,
		Simulated: true,
		run:       serveAPI,
	},
}

func withState(components fields, keys []string, state string) fields {
	for _, key := range keys {
		components[key] = fields{"managementState": state}
	}
	return components
}

func (w *World) initialize(ctx context.Context, spec fields) error {
	if err := w.send(ctx, insist, testbed.Request{Verb: testbed.Create, Object: object(singleton(api.DSCInitialization), fields{"spec": spec})}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	return w.AwaitInitialization(ctx)
}

func createPlatform(ctx context.Context, w *World, a args) error {
	components, err := a.mapping(3)
	if err != nil {
		return err
	}
	if err := await.Now(ctx, w.Client, await.Query{Kind: api.DSCInitialization}, await.Gone); err == nil {
		if err := w.initialize(ctx, fields{}); err != nil {
			return err
		}
	}
	dsc := object(singleton(api.DataScienceCluster), fields{"spec": fields{"components": withState(components, a.list(1), a.word(2))}})
	if err := w.send(ctx, insist, testbed.Request{Verb: testbed.Create, Object: dsc}); err != nil {
		return err
	}
	want := fields{"type": "ProvisioningSucceeded"}
	if a.given(0) {
		want = fields{"type": "Ready", "status": "True"}
	}
	return w.expect(ctx, "", await.For(dsc), each(hasCondition(want, "")))
}

func installOperators(ctx context.Context, w *World, a args) error {
	for _, name := range a.list(0) {
		prerequisite, err := openshift.PrerequisiteNamed(name)
		if err == nil {
			err = w.Install(ctx, prerequisite)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func requireNoOperators(ctx context.Context, w *World, a args) error {
	conditions, err := await.Query{Kind: api.OperatorCondition}.List(ctx, w.Client)
	for _, name := range a.list(0) {
		prerequisite, unknown := openshift.PrerequisiteNamed(name)
		if err = cmp.Or(err, unknown); err == nil && slices.ContainsFunc(conditions.Items, func(c unstructured.Unstructured) bool {
			return strings.HasPrefix(c.GetName(), prerequisite.Name+".")
		}) {
			return testbed.Unavailable("it needs a cluster without " + prerequisite.Name)
		}
	}
	return err
}

func serveAPI(ctx context.Context, w *World, a args) error {
	kind, known := openshift.APINamed(a.text(0))
	if !known {
		return fmt.Errorf("odhsim has no stand-in for kind %q: apply its CRD", a.text(0))
	}
	crd := api.Object(api.CRD, "", kind.CRDName())
	if a.given(1) {
		if err := client.IgnoreNotFound(w.Do(ctx, testbed.Request{Verb: testbed.Delete, Object: crd}).Err); err != nil {
			return err
		}
		return w.Await(ctx, await.For(crd), await.Gone)
	}
	return install.CRDs(ctx, w.Client, w.Config, kind.CRD())
}

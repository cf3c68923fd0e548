package steps

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/fleet"
)

// fates holds what each of the steps' words for it does to a pod.
var fates = map[string]fleet.Fate{
	"crash":         fleet.Crash,
	"crashes":       fleet.Crash,
	"fail to pull":  fleet.FailToPull,
	"fails to pull": fleet.FailToPull,
	"recover":       fleet.Run,
	"works":         fleet.Run,
	"succeeds":      fleet.Succeed,
	"fails":         fleet.Fail,
}

var nodeFaults = map[string]func(nodes, context.Context, string) error{
	"loses a device":             nodes.FailDevice,
	"loses its device plugin":    nodes.LosePlugin,
	"restarts its device plugin": nodes.RestartPlugin,
	"is drained":                 nodes.Drain,
	"goes away":                  nodes.Remove,
}

var fleetSteps = needingSimulator([]Step{
	{
		Phrase:  "the {presetOrFile:text} fleet",
		Meaning: "Replaces the nodes with a preset, or a fleet file",
		Example: `the "nvidia" fleet`,
		run:     useFleet,
	},
	{
		Phrase:  "(action:a fleet of|I add the pools) {pools:yaml}",
		Meaning: "Replaces the nodes with these pools, or adds them. A node is named after its pool, with a number from 0",
		Example: `a fleet of [{name: h100, accelerators: {model: H100, count: 8}}]`,
		run:     usePools,
	},
	{
		Phrase:  "{nodeOrPool:text} (fault:loses a device|loses its device plugin|restarts its device plugin|is drained|goes away)",
		Meaning: "Disturbs a node, or every node of a pool",
		Example: `"h100-0" loses a device`,
		run:     disturbNodes,
	},
	{
		Phrase:  "{nodeOrPool:text} boots kernel {kernel:text}",
		Meaning: "Changes the kernel of a node or pool",
		Example: `"mi300x" boots kernel "5.14.0-570.83.1.el9_6.x86_64"`,
		run:     bootKernel,
	},
	{
		Phrase:  "the image {image:text} (fate:fails to pull|crashes|works)",
		Meaning: "Decides what becomes of every pod with this image",
		Example: `the image "example.test/notebook" fails to pull`,
		run:     setImageFate,
	},
	{
		Phrase:  "the pods of {component:text} (fate:crash|fail to pull|recover)",
		Meaning: "Does the same for the main image of each of a component's Deployments",
		Example: `the pods of "ray" crash`,
		run:     setComponentFate,
	},
	{
		Phrase:  "{object} (fate:succeeds|fails|crashes)",
		Meaning: "Decides what becomes of a pod",
		Example: `the Pod labelled "kmm.node.kubernetes.io/pod-type=build" succeeds`,
		run:     setPodFate,
	},
})

func needingSimulator(steps []Step) []Step {
	for i := range steps {
		steps[i].Simulated = true
	}
	return steps
}

func useFleet(ctx context.Context, w *World, a args) error {
	plan, err := fleet.Load(a.text("presetOrFile"))
	if err != nil {
		return err
	}
	return w.simulator.fleet.Use(ctx, plan)
}

func usePools(ctx context.Context, w *World, a args) error {
	pools, err := a.value("pools")
	if err != nil {
		return err
	}
	// The pools are checked as those of a fleet file are.
	file, err := json.Marshal(fields{"version": fleet.FormatVersion, "pools": pools})
	if err != nil {
		return err
	}
	plan, err := fleet.Parse("its pools", file)
	if err != nil {
		return err
	}
	if a.choice("action") == "a fleet of" {
		return w.simulator.fleet.Use(ctx, plan)
	}
	return w.simulator.fleet.Add(ctx, plan)
}

func disturbNodes(ctx context.Context, w *World, a args) error {
	disturb := nodeFaults[a.choice("fault")]
	return disturb(w.simulator.fleet, ctx, a.text("nodeOrPool"))
}

func bootKernel(ctx context.Context, w *World, a args) error {
	return w.simulator.fleet.SetKernel(ctx, a.text("nodeOrPool"), a.text("kernel"))
}

func setImageFate(ctx context.Context, w *World, a args) error {
	return w.simulator.fleet.SetImageFate(ctx, a.text("image"), fates[a.choice("fate")])
}

func setComponentFate(ctx context.Context, w *World, a args) error {
	name := a.text("component")
	components := w.Release.Components.Kinds()
	i := slices.IndexFunc(components, func(c api.Component) bool { return c.Key == name || c.Name() == name })
	if i < 0 {
		return fmt.Errorf("there is no component %q", name)
	}
	partOfComponent := labels.Set{api.PartOfLabel: components[i].Name()}
	if _, err := w.awaitObjects(ctx, await.Query{Kind: api.Deployment, Labels: partOfComponent.AsSelector()}); err != nil {
		return err
	}
	var deployments appsv1.DeploymentList
	if err := w.Client.List(ctx, &deployments, client.MatchingLabels(partOfComponent)); err != nil {
		return fmt.Errorf("listing the Deployments of %s: %w", name, err)
	}
	for _, deployment := range deployments.Items {
		mainImage := deployment.Spec.Template.Spec.Containers[0].Image
		if err := w.simulator.fleet.SetImageFate(ctx, mainImage, fates[a.choice("fate")]); err != nil {
			return err
		}
	}
	return nil
}

func setPodFate(ctx context.Context, w *World, a args) error {
	return w.forEachObject(ctx, a, mustSucceed, func(query await.Query) error {
		if query.Kind != api.Pod {
			return fmt.Errorf("only a Pod has a fate, not a %s", query.Kind.Kind)
		}
		return w.simulator.fleet.SetPodFate(ctx, object(query, fields{}), fates[a.choice("fate")])
	})
}

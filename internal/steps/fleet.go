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

var fates = map[string]fleet.Fate{
	"crash": fleet.Crash, "crashes": fleet.Crash, "fail to pull": fleet.FailToPull, "fails to pull": fleet.FailToPull,
	"recover": fleet.Run, "works": fleet.Run, "succeeds": fleet.Succeed, "fails": fleet.Fail,
}

var nodeFaults = map[string]func(*fleet.Fleet, context.Context, string) error{
	"loses a device": (*fleet.Fleet).FailDevice, "loses its device plugin": (*fleet.Fleet).LosePlugin,
	"restarts its device plugin": (*fleet.Fleet).RestartPlugin, "is drained": (*fleet.Fleet).Drain, "goes away": (*fleet.Fleet).Remove,
}

var fleetSteps = needingSimulator([]Step{
	{
		Phrase:  "the {text} fleet",
		Meaning: "Replaces the nodes with a preset, or a fleet file",
		Example: `the "nvidia" fleet`,
		run: func(ctx context.Context, w *World, a args) error {
			plan, err := fleet.Load(a.text(0))
			if err != nil {
				return err
			}
			return w.simulator.fleet.Use(ctx, plan)
		},
	},
	{
		Phrase:  "(a fleet of|I add the pools) {yaml}",
		Meaning: "Replaces the nodes with these pools, or adds them. A node is named after its pool, with a number from 0",
		Example: `a fleet of [{name: h100, accelerators: {model: H100, count: 8}}]`,
		run:     usePools,
	},
	{
		Phrase:  "{text} (loses a device|loses its device plugin|restarts its device plugin|is drained|goes away)",
		Meaning: "Disturbs a node, or every node of a pool",
		Example: `"h100-0" loses a device`,
		run: func(ctx context.Context, w *World, a args) error {
			return nodeFaults[a.word(1)](w.simulator.fleet, ctx, a.text(0))
		},
	},
	{
		Phrase:  "{text} boots kernel {text}",
		Meaning: "Changes the kernel of a node or pool",
		Example: `"mi300x" boots kernel "5.14.0-570.83.1.el9_6.x86_64"`,
		run: func(ctx context.Context, w *World, a args) error {
			return w.simulator.fleet.SetKernel(ctx, a.text(0), a.text(1))
		},
	},
	{
		Phrase:  "the image {text} (fails to pull|crashes|works)",
		Meaning: "Decides what becomes of every pod with this image",
		Example: `the image "example.test/notebook" fails to pull`,
		run: func(ctx context.Context, w *World, a args) error {
			return w.simulator.fleet.SetImageFate(ctx, a.text(0), fates[a.word(1)])
		},
	},
	{
		Phrase:  "the pods of {text} (crash|fail to pull|recover)",
		Meaning: "Does the same for the main image of each of a component's Deployments",
		Example: `the pods of "ray" crash`,
		run:     disturbComponent,
	},
	{
		Phrase:  "{object} (succeeds|fails|crashes)",
		Meaning: "Decides what becomes of a pod",
		Example: `the Pod labelled "kmm.node.kubernetes.io/pod-type=build" succeeds`,
		run: func(ctx context.Context, w *World, a args) error {
			return w.onEach(ctx, a, 0, insist, func(query await.Query) error {
				if query.Kind != api.Pod {
					return fmt.Errorf("only a Pod has a fate, not a %s", query.Kind.Kind)
				}
				return w.simulator.fleet.SetPodFate(ctx, object(query, fields{}), fates[a.word(1)])
			})
		},
	},
})

func needingSimulator(steps []Step) []Step {
	for i := range steps {
		steps[i].Simulated = true
	}
	return steps
}

func usePools(ctx context.Context, w *World, a args) error {
	pools, err := a.value(1)
	if err != nil {
		return err
	}
	file, err := json.Marshal(fields{"version": fleet.FormatVersion, "pools": pools})
	if err != nil {
		return err
	}
	plan, err := fleet.Parse("its pools", file)
	if err != nil {
		return err
	}
	if a.word(0) == "a fleet of" {
		return w.simulator.fleet.Use(ctx, plan)
	}
	return w.simulator.fleet.Add(ctx, plan)
}

func disturbComponent(ctx context.Context, w *World, a args) error {
	i := slices.IndexFunc(api.Components, func(c api.Component) bool { return c.Key == a.text(0) || c.Name() == a.text(0) })
	if i < 0 {
		return fmt.Errorf("there is no component %q", a.text(0))
	}
	operands := labels.Set{api.PartOfLabel: api.Components[i].Name()}
	if _, err := w.present(ctx, await.Query{Kind: api.Deployment, Labels: operands.AsSelector()}); err != nil {
		return err
	}
	var deployments appsv1.DeploymentList
	if err := w.Client.List(ctx, &deployments, client.MatchingLabels(operands)); err != nil {
		return err
	}
	for _, deployment := range deployments.Items {
		if err := w.simulator.fleet.SetImageFate(ctx, deployment.Spec.Template.Spec.Containers[0].Image, fates[a.word(1)]); err != nil {
			return err
		}
	}
	return nil
}

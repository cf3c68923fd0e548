package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/fleet"
)

var fleetSteps = causingFaults([]Step{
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
		Phrase:  "{nodeOrPool:text} " + nodeFaultChoice(),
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
		Phrase:  "the image {image:text} " + fateChoice(faults.Image),
		Meaning: "Decides what becomes of every pod with this image",
		Example: `the image "example.test/notebook" fails to pull`,
		run:     setImageFate,
	},
	{
		Phrase:  "the pods of {component:text} " + fateChoice(faults.Component),
		Meaning: "Does the same for the main image of each of a component's Deployments",
		Example: `the pods of "ray" crash`,
		run:     setComponentFate,
	},
	{
		Phrase:  "{object} " + fateChoice(faults.Pod),
		Meaning: "Decides what becomes of a pod",
		Example: `the Pod labelled "kmm.node.kubernetes.io/pod-type=build" succeeds`,
		run:     setPodFate,
	},
})

// nodeFaultChoice is the part of a phrase that picks a fault of a node.
func nodeFaultChoice() string {
	var choices []string
	for _, kind := range faults.Kinds {
		if kind.Words != "" {
			choices = append(choices, kind.Words)
		}
	}
	return "(fault:" + strings.Join(choices, "|") + ")"
}

// fateChoice is the part of a phrase that picks one of a fault's fates.
func fateChoice(name faults.Name) string {
	var choices []string
	for _, wording := range faults.FatesOf(name) {
		choices = append(choices, wording.Words)
	}
	return "(fate:" + strings.Join(choices, "|") + ")"
}

// causeFate gives a subject the fate that the step has picked.
func (w *World) causeFate(ctx context.Context, name faults.Name, subject string, a args) error {
	fates := faults.FatesOf(name)
	i := slices.IndexFunc(fates, func(wording faults.Wording) bool { return wording.Words == a.choice("fate") })
	return w.simulator.cause(ctx, faults.Fault{Name: name, Subject: subject, Value: string(fates[i].Fate)})
}

func causingFaults(steps []Step) []Step {
	for i := range steps {
		steps[i].WorksUnderUp = true
	}
	return needingSimulator(steps)
}

func needingSimulator(steps []Step) []Step {
	for i := range steps {
		steps[i].Simulated = true
	}
	return steps
}

func useFleet(ctx context.Context, w *World, a args) error {
	name := cmp.Or(a.text("presetOrFile"), fleet.DefaultPreset)
	content, err := fleet.Read(name)
	if err != nil {
		return err
	}
	return w.simulator.cause(ctx, faults.Fault{Name: faults.ReplaceNodes, Subject: name, Fleet: content})
}

func usePools(ctx context.Context, w *World, a args) error {
	pools, err := a.value("pools")
	if err != nil {
		return err
	}
	// The pools are checked as those of a fleet file are.
	content, err := json.Marshal(fields{"version": fleet.FormatVersion, "pools": pools})
	if err != nil {
		return err
	}
	fault := faults.Fault{Name: faults.AddNodes, Subject: "its pools", Fleet: content}
	if a.choice("action") == "a fleet of" {
		fault.Name = faults.ReplaceNodes
	}
	return w.simulator.cause(ctx, fault)
}

func disturbNodes(ctx context.Context, w *World, a args) error {
	i := slices.IndexFunc(faults.Kinds, func(kind faults.Kind) bool { return kind.Words == a.choice("fault") })
	return w.simulator.cause(ctx, faults.Fault{Name: faults.Kinds[i].Name, Subject: a.text("nodeOrPool")})
}

func bootKernel(ctx context.Context, w *World, a args) error {
	return w.simulator.cause(ctx, faults.Fault{Name: faults.BootKernel, Subject: a.text("nodeOrPool"), Value: a.text("kernel")})
}

func setImageFate(ctx context.Context, w *World, a args) error {
	return w.causeFate(ctx, faults.Image, a.text("image"), a)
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
	return w.causeFate(ctx, faults.Component, components[i].Name(), a)
}

func setPodFate(ctx context.Context, w *World, a args) error {
	return w.forEachObject(ctx, a, mustSucceed, func(query await.Query) error {
		if query.Kind != api.Pod {
			return fmt.Errorf("only a Pod has a fate, not a %s", query.Kind.Kind)
		}
		return w.causeFate(ctx, faults.Pod, query.Namespace+"/"+query.Name, a)
	})
}

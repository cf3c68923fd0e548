package steps

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/testbed"
)

const kernelModule = "amdgpu"

var thePreflight = await.Query{Kind: api.PreflightValidation, Name: "preflight"}

var preflightSteps = []Step{
	{
		Phrase: "(a|an unpushed) driver image {text}[ for kernel {text}][ with {yaml}]",
		Meaning: "Builds an image that holds amdgpu.ko, and sets the variable of that name to its reference by digest. " +
			"The YAML may give layers (lists of file names), compression (zstd), index (docker or oci) and architecture",
		Example:   `a driver image "driver" for kernel "$(kernel)"`,
		Simulated: true,
		run:       buildImage,
	},
	{
		Phrase:    "the driver image {text} is pushed",
		Meaning:   "Pushes an image that was only built",
		Example:   `the driver image "driver" is pushed`,
		Simulated: true,
		run: func(ctx context.Context, w *World, a args) error {
			if image := w.images[a.text(0)]; image != nil {
				return w.simulator.registry.Push(ctx, image)
			}
			return fmt.Errorf("no step has built an image %q", a.text(0))
		},
	},
	{
		Phrase:  "(a Module|the Modules) {list} with {yaml}",
		Meaning: "Applies Modules for amdgpu that select no node. The YAML is their spec.moduleLoader.container",
		Example: `a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: "$(driver)"}]}`,
		run: func(ctx context.Context, w *World, a args) error {
			container, err := a.mapping(2)
			if err == nil && container["modprobe"] == nil {
				container["modprobe"] = fields{"moduleName": kernelModule}
			}
			mappings, _ := container["kernelMappings"].([]any)
			for _, item := range mappings {
				// The CRD wants the field even where the container's image is meant.
				if mapping, ok := item.(fields); ok && mapping["containerImage"] == nil {
					mapping["containerImage"] = ""
				}
			}
			for _, name := range a.list(1) {
				spec := fields{"selector": fields{"odhsim.io/no-node": "true"}, "moduleLoader": fields{"container": container}}
				module := object(await.Query{Kind: api.Module, Namespace: w.Namespace, Name: name}, fields{"spec": spec})
				if err == nil {
					err = w.send(ctx, insist, testbed.Request{Verb: testbed.Apply, Object: module})
				}
			}
			return err
		},
	},
	{
		Phrase:  "I run preflight for kernel {text}[ and (push) what it builds]",
		Meaning: `Applies the PreflightValidation "preflight"`,
		Example: `I run preflight for kernel "$(kernel)"`,
		run: func(ctx context.Context, w *World, a args) error {
			spec := fields{"kernelVersion": a.text(0), "pushBuiltImage": a.given(1)}
			return w.send(ctx, insist, testbed.Request{Verb: testbed.Apply, Object: object(thePreflight, fields{"spec": spec})})
		},
	},
	{
		Phrase:  "preflight[ (still)] (verifies|does not verify) {list}[ saying {text}]",
		Meaning: "The Modules' entries have come to rest with this verdict, and their reason holds the text",
		Example: `preflight verifies "amd" saying "image accessible and verified"`,
		run:     expectVerdict,
	},
}

func buildImage(ctx context.Context, w *World, a args) error {
	given, err := a.mapping(3)
	var recipe registry.Recipe
	if err = cmp.Or(err, api.Reshape(given, &recipe)); err != nil {
		return err
	}
	if recipe.Layers == nil {
		recipe.Layers = [][]string{{"opt/lib/modules/" + cmp.Or(a.text(2), w.variables["kernel"]) + "/" + kernelModule + ".ko"}}
	}
	name := a.text(1)
	image, err := w.simulator.registry.Build(w.variables["unique"]+"/"+name, recipe)
	if err != nil {
		return err
	}
	if w.images[name], w.variables[name] = image, image.Reference.String(); a.word(0) == "a" {
		return w.simulator.registry.Push(ctx, image)
	}
	return nil
}

func expectVerdict(ctx context.Context, w *World, a args) error {
	want := v1beta2.Verification{VerificationStatus: "False", VerificationStage: v1beta2.StageRequeued, StatusReason: "... " + a.text(3) + " ..."}
	if a.word(1) == "verifies" {
		want.VerificationStatus, want.VerificationStage = "True", v1beta2.StageDone
	}
	return w.expect(ctx, a.word(0), thePreflight, each(func(obj *unstructured.Unstructured) error {
		var status v1beta2.Status
		if err := api.Reshape(obj.Object["status"], &status); err != nil {
			return err
		}
		entries := map[string]v1beta2.Verification{}
		for _, entry := range status.Modules {
			entry.LastTransitionTime = want.LastTransitionTime
			entries[entry.Namespace+"/"+entry.Name] = entry.Verification
		}
		for _, name := range a.list(2) {
			got := entries[w.Namespace+"/"+name]
			// A later pass takes an unverified entry through the stages again, which is no change of verdict.
			resting := got.VerificationStage == want.VerificationStage || a.given(0)
			if got.VerificationStatus != want.VerificationStatus || !resting || !strings.Contains(got.StatusReason, a.text(3)) {
				fact := defects.Fact{Field: "status.modules[" + name + "]", Value: "null"}
				if got.VerificationStatus != "" {
					fact.Value = fmt.Sprint(got.VerificationStatus, " ", got.VerificationStage, " ", got.StatusReason)
				}
				return &mismatch{what: "the entry of " + name, want: want, got: got, seen: []defects.Fact{fact}}
			}
		}
		return nil
	}))
}

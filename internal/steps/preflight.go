package steps

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/testbed"
)

const kernelModule = "amdgpu"

var thePreflight = await.Query{Kind: api.PreflightValidation, Name: "preflight"}

var preflightSteps = []Step{
	{
		Phrase: "(article:a|an unpushed) driver image {name:text}[ for kernel {kernel:text}][ with {recipe:yaml}]",
		Meaning: "Builds an image that holds amdgpu.ko, and sets the variable of that name to its reference by digest. " +
			"The YAML may give layers (lists of file names), contents (by file name), compression (zstd), index (docker or oci) " +
			"and architecture",
		Example:      `a driver image "driver" for kernel "$(kernel)"`,
		Simulated:    true,
		WorksUnderUp: true,
		run:          buildImage,
	},
	{
		Phrase:       "the driver image {name:text} is pushed",
		Meaning:      "Pushes an image that was only built",
		Example:      `the driver image "driver" is pushed`,
		Simulated:    true,
		WorksUnderUp: true,
		run:          pushImage,
	},
	{
		Phrase:  "(a Module|the Modules) {names:list} with {container:yaml}",
		Meaning: "Applies Modules for amdgpu that select no node. The YAML is their spec.moduleLoader.container",
		Example: `a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: "$(driver)"}]}`,
		run:     applyModules,
	},
	{
		Phrase:  "I run preflight for kernel {kernel:text}[ and (push:push) what it builds]",
		Meaning: `Applies the PreflightValidation "preflight"`,
		Example: `I run preflight for kernel "$(kernel)"`,
		run:     runPreflight,
	},
	{
		Phrase:  "KMM is OpenShift's build",
		Meaning: "Skips the scenario on a cluster that does not serve PreflightValidationOCP",
		Example: `KMM is OpenShift's build`,
		run:     requireOpenShiftKMM,
	},
	{
		Phrase: "preflight[ (timing:still)] (verdict:verifies|does not verify|waits for) {modules:list}[ saying {reason:text}]",
		Meaning: "The Modules' entries have come to rest with this verdict, and their reason holds the text. " +
			`Only a release with the capability preflight-pulls "waits for" a Module, whose entry is then InProgress`,
		Example: `preflight verifies "amd" saying "image accessible and verified"`,
		run:     expectVerdict,
	},
}

func buildImage(ctx context.Context, w *World, a args) error {
	written, err := a.mapping("recipe")
	if err != nil {
		return err
	}
	var recipe registry.Recipe
	if err := api.Reshape(written, &recipe); err != nil {
		return fmt.Errorf("reading the image's YAML: %w", err)
	}
	if recipe.Layers == nil {
		kernel := cmp.Or(a.text("kernel"), w.variables["kernel"])
		recipe.Layers = [][]string{{"opt/lib/modules/" + kernel + "/" + kernelModule + ".ko"}}
	}
	name := a.text("name")
	image, err := w.simulator.registry.Build(w.variables["unique"]+"/"+name, recipe)
	if err != nil {
		return fmt.Errorf("building the image: %w", err)
	}
	w.images[name] = image
	w.variables[name] = image.Reference.String()
	if a.choice("article") == "an unpushed" {
		return nil
	}
	return w.simulator.registry.Push(ctx, image)
}

func pushImage(ctx context.Context, w *World, a args) error {
	image := w.images[a.text("name")]
	if image == nil {
		return fmt.Errorf("no step has built an image %q", a.text("name"))
	}
	return w.simulator.registry.Push(ctx, image)
}

func applyModules(ctx context.Context, w *World, a args) error {
	container, err := a.mapping("container")
	if err != nil {
		return err
	}
	if container["modprobe"] == nil {
		container["modprobe"] = fields{"moduleName": kernelModule}
	}
	mappings, _ := container["kernelMappings"].([]any)
	for _, item := range mappings {
		// The CRD wants the field even where the container's image is meant.
		mapping, isMapping := item.(fields)
		if isMapping && mapping["containerImage"] == nil {
			mapping["containerImage"] = ""
		}
	}
	spec := fields{"selector": fields{"odhsim.io/no-node": "true"}, "moduleLoader": fields{"container": container}}
	w.settleAfter(ctx, api.PreflightValidation.Kind)
	for _, name := range a.list("names") {
		module := object(await.Query{Kind: api.Module, Namespace: w.Namespace, Name: name}, fields{"spec": spec})
		err = w.send(ctx, mustSucceed, testbed.Request{Verb: testbed.Apply, Object: module})
		if err != nil {
			return err
		}
	}
	return nil
}

// settleAfter waits for the target to be idle, if the last write was of a kind. KMM has one cache of Modules and another of
// validations, and can miss for good a Module that is written within milliseconds of a validation. The reference cannot.
func (w *World) settleAfter(ctx context.Context, kind string) {
	if w.Target.Kind != testbed.Reference && w.responseKind == kind {
		<-w.whenSettled(ctx)
	}
}

func runPreflight(ctx context.Context, w *World, a args) error {
	w.settleAfter(ctx, api.Module.Kind)
	spec := fields{"kernelVersion": a.text("kernel"), "pushBuiltImage": a.given("push")}
	return w.send(ctx, mustSucceed, testbed.Request{Verb: testbed.Apply, Object: object(thePreflight, fields{"spec": spec})})
}

func requireOpenShiftKMM(_ context.Context, w *World, _ args) error {
	_, err := w.Client.RESTMapper().RESTMapping(api.PreflightValidationOCP.GroupKind())
	if meta.IsNoMatchError(err) {
		return testbed.Unavailable("it needs OpenShift's build of KMM")
	}
	return err
}

// These give the entry that the words of a step stand for, in each of KMM's two designs.
var (
	verdictsAfterSearch = map[string]v1beta2.Verification{
		"verifies":        {VerificationStatus: "True", VerificationStage: v1beta2.StageDone},
		"does not verify": {VerificationStatus: "False", VerificationStage: v1beta2.StageRequeued},
	}
	verdictsAfterPull = map[string]v1beta2.Verification{
		"verifies":        {VerificationStatus: v1beta2.Success, VerificationStage: v1beta2.StageDone},
		"does not verify": {VerificationStatus: v1beta2.Failure, VerificationStage: v1beta2.StageDone},
		"waits for":       {VerificationStatus: v1beta2.InProgress, VerificationStage: v1beta2.StageImage},
	}
)

func expectVerdict(ctx context.Context, w *World, a args) error {
	reason := a.text("reason")
	verdicts := verdictsAfterSearch
	if w.Release.Has(release.PreflightPulls) {
		verdicts = verdictsAfterPull
	}
	want, known := verdicts[a.choice("verdict")]
	if !known {
		return mistakef("%s has no verdict InProgress: tag the scenario @needs:%s", w.Release.KMM(), release.PreflightPulls)
	}
	want.StatusReason = textHolding(reason)
	return w.expect(ctx, a.timing(), thePreflight, each(func(preflight *unstructured.Unstructured) error {
		verifications, err := verificationsIn(preflight)
		if err != nil {
			return err
		}
		for _, module := range a.list("modules") {
			got := verifications[w.Namespace+"/"+module]
			// The time is not compared, so it should not show in the diff.
			got.LastTransitionTime = want.LastTransitionTime
			// A later pass takes an unverified entry through the stages again, which is no change of verdict.
			rightStage := got.VerificationStage == want.VerificationStage || a.timing() == still
			if got.VerificationStatus != want.VerificationStatus || !rightStage || !strings.Contains(got.StatusReason, reason) {
				return wrongVerification(module, want, got)
			}
		}
		return nil
	}))
}

// verificationsIn returns the entries of a PreflightValidation's status, by the namespace/name of their Module.
func verificationsIn(preflight *unstructured.Unstructured) (map[string]v1beta2.Verification, error) {
	var status v1beta2.Status
	if err := api.Reshape(preflight.Object["status"], &status); err != nil {
		return nil, fmt.Errorf("reading its status: %w", err)
	}
	verifications := map[string]v1beta2.Verification{}
	for _, entry := range status.Modules {
		verifications[entry.Namespace+"/"+entry.Name] = entry.Verification
	}
	return verifications, nil
}

func wrongVerification(module string, want, got v1beta2.Verification) error {
	fact := defects.Fact{Field: "status.modules[" + module + "]", Value: "null"}
	if got.VerificationStatus != "" {
		fact.Value = fmt.Sprint(got.VerificationStatus, " ", got.VerificationStage, " ", got.StatusReason)
	}
	return &mismatch{what: "the entry of " + module, want: want, got: got, seen: []defects.Fact{fact}}
}

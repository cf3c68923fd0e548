package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workloads"
)

var workloadSteps = []Step{
	{
		Phrase:  "a hardware profile {name:text}[ of {resources:list}][ with scheduling {scheduling:yaml}]",
		Meaning: "Applies a profile. Each resource is name=default, or name=default..max",
		Example: `a hardware profile "gpu" of "cpu=2..4" and "nvidia.com/gpu=1..1"`,
		run:     applyProfile,
	},
	{
		Phrase:  "I[ (mode:try to|dry-run)] launch {object}[ with profile {profile:text}][ and pod {pod:yaml}]",
		Meaning: "Creates a minimal Notebook, InferenceService or LLMInferenceService, with more fields for its pod if given",
		Example: `I launch the Notebook "lab" with profile "gpu" and pod {nodeSelector: {zone: a}}`,
		run:     launchWorkload,
	},
	{
		Phrase:  "I launch {count:number} notebooks with profile {profile:text}",
		Meaning: "Creates notebook-1, notebook-2 and so on",
		Example: `I launch 8 notebooks with profile "gpu"`,
		run:     launchNotebooks,
	},
	{
		Phrase:  "I[ (mode:try to)] give {object} (no profile|the profile)[ {profile:text}]",
		Meaning: "Changes or removes a workload's profile",
		Example: `I give the Notebook "lab" the profile "small"`,
		run:     changeProfile,
	},
	{
		Phrase:  "the pod of {object} is (verdict:valid|invalid)[ saying {message:text}]",
		Meaning: "Asks the API server, in a dry run, about the pod that the workload would get",
		Example: `the pod of the response is valid`,
		run:     validatePod,
	},
	{
		Phrase:       "the pod of {object}[ (timing:still)] runs[ on {nodeOrPool:text}]",
		Meaning:      "The workload's pod is ready, on this node or in this pool",
		Example:      `the pod of the Notebook "lab" runs on "h100"`,
		Simulated:    true,
		WorksUnderUp: true,
		run:          expectPodRuns,
	},
	{
		Phrase:       "the pod of {object} is Pending[ saying {message:text}]",
		Meaning:      "The scheduler has found no node for the workload's pod",
		Example:      `the pod of the Notebook "lab" is Pending saying "Insufficient nvidia.com/gpu"`,
		Simulated:    true,
		WorksUnderUp: true,
		run:          expectPodPending,
	},
}

func applyProfile(ctx context.Context, w *World, a args) error {
	spec := fields{}
	if a.given("resources") {
		spec["identifiers"] = identifiersFor(a.list("resources"))
	}
	if a.given("scheduling") {
		scheduling, err := a.mapping("scheduling")
		if err != nil {
			return err
		}
		spec["scheduling"] = scheduling
	}
	// An unstructured object may hold only the types of JSON.
	var content fields
	if err := api.Reshape(fields{"spec": spec}, &content); err != nil {
		return fmt.Errorf("building the profile: %w", err)
	}
	profile := object(await.Query{Kind: api.HardwareProfile, Namespace: w.Namespace, Name: a.text("name")}, content)
	return w.send(ctx, mustSucceed, testbed.Request{Verb: testbed.Apply, Object: profile})
}

// identifiersFor takes resources that are written name=default, or name=default..max.
func identifiersFor(resources []string) []fields {
	var identifiers []fields
	for _, resource := range resources {
		name, counts, _ := strings.Cut(resource, "=")
		defaultCount, maxCount, hasMax := strings.Cut(counts, "..")
		identifier := fields{
			"displayName":  name,
			"identifier":   name,
			"minCount":     intstr.Parse(defaultCount),
			"defaultCount": intstr.Parse(defaultCount),
		}
		if hasMax {
			identifier["maxCount"] = intstr.Parse(maxCount)
		}
		identifiers = append(identifiers, identifier)
	}
	return identifiers
}

func launchWorkload(ctx context.Context, w *World, a args) error {
	query, err := w.query(a)
	if err != nil {
		return err
	}
	pod, err := a.mapping("pod")
	if err != nil {
		return err
	}
	return w.launch(ctx, a.mode(), query, a.text("profile"), pod)
}

func launchNotebooks(ctx context.Context, w *World, a args) error {
	for i := range a.number("count") {
		notebook := await.Query{Kind: api.Notebook.Kind, Namespace: w.Namespace, Name: fmt.Sprint("notebook-", i+1)}
		if err := w.launch(ctx, mustSucceed, notebook, a.text("profile"), nil); err != nil {
			return err
		}
	}
	return nil
}

func (w *World) launch(ctx context.Context, m mode, query await.Query, profile string, pod fields) error {
	workload, ok := api.WorkloadOf(query.Kind.GroupKind())
	if !ok {
		return fmt.Errorf("a %s takes no hardware profile", query.Kind.Kind)
	}
	obj := workloads.Minimal(workload, query.Namespace, query.Name, profile)
	for key, value := range pod {
		if err := unstructured.SetNestedField(obj.Object, value, workload.Path(key)...); err != nil {
			return fmt.Errorf("setting %s of the pod: %w", key, err)
		}
	}
	return w.send(ctx, m, testbed.Request{Verb: testbed.Create, Object: obj})
}

func changeProfile(ctx context.Context, w *World, a args) error {
	// In a merge patch, null removes the annotation.
	annotations := fields{api.ProfileAnnotation: nil}
	if a.given("profile") {
		annotations[api.ProfileAnnotation] = a.text("profile")
	}
	return w.forEachObject(ctx, a, a.mode(), func(query await.Query) error {
		patch := object(query, fields{"metadata": fields{"annotations": annotations}})
		return w.send(ctx, a.mode(), testbed.Request{Verb: testbed.Patch, Object: patch})
	})
}

func validatePod(ctx context.Context, w *World, a args) error {
	return w.expectObject(ctx, a, already, func(workload *unstructured.Unstructured) error {
		refusal := w.dryRunPod(ctx, workload)
		switch {
		case a.choice("verdict") == "valid":
			return refusal
		case refusal == nil:
			return errors.New("its pod is valid")
		case apierrors.IsForbidden(refusal), apierrors.IsInternalError(refusal):
			return fmt.Errorf("the server did not say whether its pod is valid: %w", refusal)
		case !strings.Contains(refusal.Error(), a.text("message")):
			return &mismatch{what: "the refusal", want: textHolding(a.text("message")), got: refusal.Error()}
		}
		return nil
	})
}

// dryRunPod returns why the pod of a workload cannot be created, or nil.
func (w *World) dryRunPod(ctx context.Context, workload *unstructured.Unstructured) error {
	pod, err := workloads.Pod(workload)
	if err != nil {
		return err
	}
	return w.Client.Create(ctx, pod, client.DryRunAll)
}

func expectPodRuns(ctx context.Context, w *World, a args) error {
	want := a.text("nodeOrPool")
	isReady := hasCondition(fields{"type": "Ready", "status": "True"}, "")
	return w.expectPod(ctx, a, a.timing(), func(pod *unstructured.Unstructured) error {
		node := api.Text(pod, "spec", "nodeName")
		if a.given("nodeOrPool") && node != want && poolOf(node) != want {
			return &mismatch{what: "its node", want: want, got: node}
		}
		return isReady(pod)
	})
}

// poolOf takes the number off the name of a node.
func poolOf(node string) string {
	return strings.TrimSuffix(strings.TrimRight(node, "0123456789"), "-")
}

func expectPodPending(ctx context.Context, w *World, a args) error {
	unschedulable := fields{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
	return w.expectPod(ctx, a, eventually, hasCondition(unschedulable, a.text("message")))
}

// expectPod checks the pods of the {object} argument, apart from those that are being deleted.
func (w *World) expectPod(ctx context.Context, a args, when timing, check objectCheck) error {
	workload, err := w.query(a)
	if err != nil {
		return err
	}
	podLabels := labels.Set{workloads.NameLabel: workload.Name, workloads.KindLabel: workload.Kind.Kind}
	query := await.Query{Kind: api.Pod, Namespace: workload.Namespace, Labels: podLabels.AsSelector()}
	return w.expect(ctx, when, query, func(pods []unstructured.Unstructured) error {
		staying := slices.DeleteFunc(pods, func(pod unstructured.Unstructured) bool { return pod.GetDeletionTimestamp() != nil })
		return each(check)(staying)
	})
}

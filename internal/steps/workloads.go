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
		Phrase:  "a hardware profile {text}[ of {list}][ with scheduling {yaml}]",
		Meaning: "Applies a profile. Each resource is name=default, or name=default..max",
		Example: `a hardware profile "gpu" of "cpu=2..4" and "nvidia.com/gpu=1..1"`,
		run:     applyProfile,
	},
	{
		Phrase:  "I[ (try to|dry-run)] launch {object}[ with profile {text}][ and pod {yaml}]",
		Meaning: "Creates a minimal Notebook, InferenceService or LLMInferenceService, with more fields for its pod if given",
		Example: `I launch the Notebook "lab" with profile "gpu" and pod {nodeSelector: {zone: a}}`,
		run: func(ctx context.Context, w *World, a args) error {
			query, err := w.query(a, 1)
			pod, podErr := a.mapping(3)
			if err = errors.Join(err, podErr); err != nil {
				return err
			}
			return w.launch(ctx, mode(a.word(0)), query, a.text(2), pod)
		},
	},
	{
		Phrase:  "I launch {number} notebooks with profile {text}",
		Meaning: "Creates notebook-1, notebook-2 and so on",
		Example: `I launch 8 notebooks with profile "gpu"`,
		run: func(ctx context.Context, w *World, a args) (err error) {
			for i := 1; i <= a.number() && err == nil; i++ {
				err = w.launch(ctx, insist, await.Query{Kind: api.Notebook.Kind, Namespace: w.Namespace, Name: fmt.Sprint("notebook-", i)}, a.text(1), nil)
			}
			return err
		},
	},
	{
		Phrase:  "I[ (try to)] give {object} (no profile|the profile)[ {text}]",
		Meaning: "Changes or removes a workload's profile",
		Example: `I give the Notebook "lab" the profile "small"`,
		run: func(ctx context.Context, w *World, a args) error {
			annotations := fields{api.ProfileAnnotation: nil}
			if a.given(3) {
				annotations[api.ProfileAnnotation] = a.text(3)
			}
			return w.onEach(ctx, a, 1, mode(a.word(0)), func(query await.Query) error {
				return w.send(ctx, mode(a.word(0)), testbed.Request{Verb: testbed.Patch, Object: object(query, fields{"metadata": fields{"annotations": annotations}})})
			})
		},
	},
	{
		Phrase:  "the pod of {object} is (valid|invalid)[ saying {text}]",
		Meaning: "Asks the API server, in a dry run, about the pod that the workload would get",
		Example: `the pod of the response is valid`,
		run:     validatePod,
	},
	{
		Phrase:    "the pod of {object}[ (still)] runs[ on {text}]",
		Meaning:   "The workload's pod is ready, on this node or in this pool",
		Example:   `the pod of the Notebook "lab" runs on "h100"`,
		Simulated: true,
		run: func(ctx context.Context, w *World, a args) error {
			return w.expectPod(ctx, a, a.word(1), func(pod *unstructured.Unstructured) error {
				node := api.Text(pod, "spec", "nodeName")
				if pool := strings.TrimSuffix(strings.TrimRight(node, "0123456789"), "-"); a.given(2) && node != a.text(2) && pool != a.text(2) {
					return &mismatch{what: "its node", want: a.text(2), got: node}
				}
				return hasCondition(fields{"type": "Ready", "status": "True"}, "")(pod)
			})
		},
	},
	{
		Phrase:    "the pod of {object} is Pending[ saying {text}]",
		Meaning:   "The scheduler has found no node for the workload's pod",
		Example:   `the pod of the Notebook "lab" is Pending saying "Insufficient nvidia.com/gpu"`,
		Simulated: true,
		run: func(ctx context.Context, w *World, a args) error {
			return w.expectPod(ctx, a, "", hasCondition(fields{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}, a.text(1)))
		},
	},
}

func applyProfile(ctx context.Context, w *World, a args) error {
	spec := fields{}
	var identifiers []fields
	for _, resource := range a.list(1) {
		name, counts, _ := strings.Cut(resource, "=")
		usual, most, bounded := strings.Cut(counts, "..")
		identifier := fields{"displayName": name, "identifier": name, "minCount": intstr.Parse(usual), "defaultCount": intstr.Parse(usual)}
		if bounded {
			identifier["maxCount"] = intstr.Parse(most)
		}
		identifiers = append(identifiers, identifier)
		spec["identifiers"] = identifiers
	}
	scheduling, err := a.mapping(2)
	if a.given(2) {
		spec["scheduling"] = scheduling
	}
	var content fields
	if err = errors.Join(err, api.Reshape(fields{"spec": spec}, &content)); err != nil {
		return err
	}
	return w.send(ctx, insist, testbed.Request{Verb: testbed.Apply, Object: object(await.Query{Kind: api.HardwareProfile, Namespace: w.Namespace, Name: a.text(0)}, content)})
}

func (w *World) launch(ctx context.Context, m mode, query await.Query, profile string, pod fields) error {
	workload, ok := api.WorkloadOf(query.Kind.GroupKind())
	if !ok {
		return fmt.Errorf("a %s takes no hardware profile", query.Kind.Kind)
	}
	obj := workloads.Minimal(workload, query.Namespace, query.Name, profile)
	for key, value := range pod {
		if err := unstructured.SetNestedField(obj.Object, value, workload.Path(key)...); err != nil {
			return err
		}
	}
	return w.send(ctx, m, testbed.Request{Verb: testbed.Create, Object: obj})
}

func validatePod(ctx context.Context, w *World, a args) error {
	return w.expectOf(ctx, a, 0, "already", func(workload *unstructured.Unstructured) error {
		pod, verdict := workloads.Pod(workload)
		if verdict == nil {
			verdict = w.Client.Create(ctx, pod, client.DryRunAll)
		}
		switch {
		case a.word(1) == "valid":
			return verdict
		case verdict == nil:
			return errors.New("its pod is valid")
		case apierrors.IsForbidden(verdict), apierrors.IsInternalError(verdict):
			return fmt.Errorf("the server did not say whether its pod is valid: %w", verdict)
		case !strings.Contains(verdict.Error(), a.text(2)):
			return &mismatch{what: "the refusal", want: "... " + a.text(2) + " ...", got: verdict.Error()}
		}
		return nil
	})
}

func (w *World) expectPod(ctx context.Context, a args, when string, check func(*unstructured.Unstructured) error) error {
	workload, err := w.query(a, 0)
	if err != nil {
		return err
	}
	own := labels.Set{workloads.NameLabel: workload.Name, workloads.KindLabel: workload.Kind.Kind}
	return w.expect(ctx, when, await.Query{Kind: api.Pod, Namespace: workload.Namespace, Labels: own.AsSelector()}, func(pods []unstructured.Unstructured) error {
		return each(check)(slices.DeleteFunc(pods, func(pod unstructured.Unstructured) bool { return pod.GetDeletionTimestamp() != nil }))
	})
}

package workloads

import (
	"context"
	"fmt"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/reports"
)

// A workload's Ready condition has two writers. Its controller counts the pods, and Explain adds why the rest wait.

// countOfPods matches the start of the message of a workload that waits for pods.
var countOfPods = regexp.MustCompile(`^\d+ of \d+ pods are ready`)

// shownCount returns that start, or "" if the workload waits for no pods.
func shownCount(workload *unstructured.Unstructured) string {
	ready := api.StatusOf(workload).Condition("Ready")
	if ready == nil {
		return ""
	}
	return countOfPods.FindString(ready.Message)
}

// WaitsForPods reports whether a workload's status says that some of its pods are not ready.
func WaitsForPods(workload *unstructured.Unstructured) bool { return shownCount(workload) != "" }

// Explain adds a reason to the status of a workload that waits for pods.
func Explain(ctx context.Context, c client.Client, workload *unstructured.Unstructured, reason *reports.Reason) error {
	message := shownCount(workload)
	if reason.Cause != reports.CauseStarting {
		message += ": " + reason.Text
	}
	return writeStatus(ctx, c, workload, map[string]any{"conditions": notReady(string(reason.Cause), message)})
}

func (p *pass) reportProblem(ctx context.Context, problem *reports.Reason) error {
	return p.report(ctx, 0, notReady(string(problem.Cause), problem.Text))
}

func (p *pass) reportProgress(ctx context.Context, ready, wanted int64) error {
	count := fmt.Sprintf("%d of %d pods are ready", ready, wanted)
	switch {
	case wanted == 0:
		return p.report(ctx, ready, notReady("Stopped", "it asks for no pods"))
	case ready >= wanted:
		return p.report(ctx, ready, []any{map[string]any{"type": "Ready", "status": string(metav1.ConditionTrue)}})
	case shownCount(p.workload) == count:
		return nil
	}
	return p.report(ctx, ready, notReady(string(reports.CauseStarting), count))
}

func notReady(reason, message string) []any {
	return []any{map[string]any{"type": "Ready", "status": string(metav1.ConditionFalse), "reason": reason, "message": message}}
}

func (p *pass) report(ctx context.Context, ready int64, conditions []any) error {
	status := map[string]any{"conditions": conditions}
	if p.kind.GroupVersionKind == api.Notebook.Kind {
		status["readyReplicas"] = ready
		status["containerState"] = map[string]any{}
	}
	return writeStatus(ctx, p.client, p.workload, status)
}

// writeStatus fails with a conflict if the other writer has been quicker.
func writeStatus(ctx context.Context, c client.Client, workload *unstructured.Unstructured, status map[string]any) error {
	if api.Contains(workload.Object["status"], status) {
		return nil
	}
	metadata := map[string]any{"resourceVersion": workload.GetResourceVersion()}
	return c.Status().Patch(ctx, workload, install.MergePatch(map[string]any{"metadata": metadata, "status": status}))
}

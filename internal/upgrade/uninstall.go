package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/upgrade/advisory"
)

// uninstall reports the namespaces that go with the platform, and all that the input has in them.
func (r *rehearsal) uninstall(ctx context.Context) error {
	before, err := r.livingNamespaces(ctx)
	if err != nil {
		return err
	}
	err = r.Uninstall(ctx)
	if err != nil {
		return fmt.Errorf("uninstalling: %w", err)
	}
	after, err := r.livingNamespaces(ctx)
	if err != nil {
		return err
	}
	deleted := slices.DeleteFunc(before, func(name string) bool { return slices.Contains(after, name) })
	r.release = "uninstall"
	listed := "these namespaces go, with all in them: " + strings.Join(deleted, ", ")
	r.addOnPlatform(finding{Level: reports.Note, Topic: topicDeleted, Text: listed})
	for _, obj := range r.input.Objects {
		namespace := obj.GetNamespace()
		if obj.GroupVersionKind() == api.Namespace {
			namespace = obj.GetName()
		}
		_, isWorkload := api.WorkloadOf(obj.GroupVersionKind().GroupKind())
		switch {
		case isPlatform(obj):
			r.add(finding{Object: obj, Level: reports.Note, Topic: topicDeleted, Text: "the operator deletes it"})
		case slices.Contains(deleted, namespace):
			text := fmt.Sprintf("it goes with the namespace %s, which the operator has labelled %s", namespace, api.GeneratedNamespaceLabel)
			const fix = "Back it up first, or keep it in a namespace that the DSCInitialization and the DataScienceCluster do not name."
			r.add(finding{Object: obj, Level: reports.Error, Topic: topicDeleted, Text: text, Fix: fix})
		case isWorkload:
			const text = "it stays, with no controller to start, stop or repair it"
			r.add(finding{Object: obj, Level: reports.Warning, Topic: advisory.TopicStopsWorking, Text: text, Fix: "Delete it first."})
		}
	}
	return nil
}

func (r *rehearsal) livingNamespaces(ctx context.Context) ([]string, error) {
	var namespaces corev1.NamespaceList
	err := r.Client.List(ctx, &namespaces)
	if err != nil {
		return nil, fmt.Errorf("listing the namespaces: %w", err)
	}
	var names []string
	for _, namespace := range namespaces.Items {
		if namespace.DeletionTimestamp == nil {
			names = append(names, namespace.Name)
		}
	}
	return names, nil
}

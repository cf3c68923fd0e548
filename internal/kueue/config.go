package kueue

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// ConfigKind is that of the object named "cluster" that configures Red Hat's operator.
var ConfigKind = api.Kind("kueue.openshift.io/v1", "Kueue")

// The frameworks that can be queued, by the names that Red Hat's operator has for them.
const (
	Pod         = "Pod"
	Deployment  = "Deployment"
	StatefulSet = "StatefulSet"
	BatchJob    = "BatchJob"
	RayCluster  = "RayCluster"
	RayJob      = "RayJob"
	PyTorchJob  = "PyTorchJob"
)

// usualPodsReadyTimeout holds where gang scheduling is asked for with no time-out.
const usualPodsReadyTimeout = 5 * time.Minute

// A Config says what Kueue manages, and how.
type Config struct {
	Frameworks []string
	// HoldUnlabelled keeps a workload that names no queue from running.
	HoldUnlabelled bool
	Scheduling     Scheduling
}

// Scheduling holds the settings that Kueue reads only when it starts.
type Scheduling struct {
	FairSharing bool
	// PodsReadyTimeout is how long an admitted workload's pods may take to be ready. Zero means for ever.
	PodsReadyTimeout time.Duration
	// OneAtATime admits no workload until the pods of the one before are ready.
	OneAtATime bool
}

// Manages reports whether a framework is switched on.
func (c Config) Manages(framework string) bool { return slices.Contains(c.Frameworks, framework) }

// ReadConfig returns the configuration that is in force. ownNamespace is as in Orders.
func ReadConfig(ctx context.Context, reader client.Reader, ownNamespace string) (Config, error) {
	if ownNamespace != "" {
		// This is how the releases that deploy Kueue configure it.
		frameworks := []string{BatchJob, RayCluster, RayJob, PyTorchJob}
		return Config{Frameworks: frameworks, Scheduling: Scheduling{PodsReadyTimeout: usualPodsReadyTimeout}}, nil
	}
	obj := api.Object(ConfigKind, "", "")
	err := reader.Get(ctx, client.ObjectKey{Name: "cluster"}, obj)
	if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return Config{}, fmt.Errorf("reading Kueue's configuration: %w", err)
	}
	return configOf(obj), nil
}

// configOf manages every framework if obj names none, as when there is no such object.
func configOf(obj *unstructured.Unstructured) Config {
	setting := func(path ...string) string { return api.Text(obj, slices.Concat([]string{"spec", "config"}, path)...) }
	var config Config
	config.Frameworks, _, _ = unstructured.NestedStringSlice(obj.Object, "spec", "config", "integrations", "frameworks")
	if len(config.Frameworks) == 0 {
		config.Frameworks = []string{Pod, Deployment, StatefulSet, BatchJob, RayCluster, RayJob, PyTorchJob}
	}
	config.HoldUnlabelled = setting("workloadManagement", "labelPolicy") == "None"
	config.Scheduling.FairSharing = setting("preemption", "preemptionPolicy") == "FairSharing"
	if setting("gangScheduling", "policy") != "ByWorkload" {
		return config
	}
	config.Scheduling.OneAtATime = setting("gangScheduling", "byWorkload", "admission") == "Sequential"
	config.Scheduling.PodsReadyTimeout = usualPodsReadyTimeout
	seconds, _, _ := unstructured.NestedInt64(obj.Object, "spec", "config", "gangScheduling", "byWorkload", "timeoutSeconds")
	if seconds > 0 {
		config.Scheduling.PodsReadyTimeout = time.Duration(seconds) * time.Second
	}
	return config
}

// ManagedNamespaces selects the namespaces whose workloads are queued. ownNamespace is as in Orders.
func ManagedNamespaces(ownNamespace string) *metav1.LabelSelector {
	if ownNamespace == "" {
		return &metav1.LabelSelector{MatchLabels: map[string]string{ManagedLabel: "true"}}
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
		Key:      "kubernetes.io/metadata.name",
		Operator: metav1.LabelSelectorOpNotIn,
		Values:   []string{metav1.NamespaceSystem, ownNamespace},
	}}}
}

// Package status describes a running cluster at a glance: its platform, who holds its GPUs, who waits, and who lost their place.
package status

import (
	"context"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/capacity"
	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workloads"
)

// FormatVersion is the version of the JSON form. Fields may be added without a new version.
const FormatVersion = 1

// A Status is a cluster at one moment.
type Status struct {
	Version  int               `json:"version"`
	Cluster  Cluster           `json:"cluster"`
	Platform Platform          `json:"platform"`
	Capacity *reports.Capacity `json:"capacity"`
	Faults   []faults.Entry    `json:"faults"`
	Troubles
}

// A Cluster says what is running, and how to reach it.
type Cluster struct {
	Name     string    `json:"name"`
	Detached bool      `json:"detached"`
	Started  time.Time `json:"started,omitzero"`
	Log      string    `json:"log"`
	// Silent is set, in a list, for a cluster whose process is there and does not answer.
	Silent bool `json:"silent,omitempty"`
	// Kubeconfig and the fields after it are empty until the cluster is ready.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	OpenShift  string `json:"openshift,omitempty"`
	Kubernetes string `json:"kubernetes,omitempty"`
	// Target is "reference", or the name of the user's own operator.
	Target string `json:"target,omitempty"`
	// Release is the version of the platform's operator that is installed now.
	Release string `json:"release,omitempty"`
	Flavour string `json:"flavour,omitempty"`
}

// A List is all of a user's running clusters.
type List struct {
	Version  int       `json:"version"`
	Clusters []Cluster `json:"clusters"`
}

// IsReady reports whether the cluster has finished starting.
func (c Cluster) IsReady() bool { return c.Kubeconfig != "" }

// Troubles are what has happened to pods.
type Troubles struct {
	// LostDevices are the pods that hold a failed device, and run on.
	LostDevices []LostDevices `json:"lostDevices"`
	// Spared are the pods that a drain is waiting to evict.
	Spared []Spared `json:"spared"`
	// Evictions are the latest, oldest first, and EvictionsInAll counts the earlier ones too.
	Evictions      []Eviction `json:"evictions"`
	EvictionsInAll int        `json:"evictionsInAll"`
}

// A PlacedPod is a workload's pod on a node.
type PlacedPod struct {
	Workload reports.Ref `json:"workload"`
	Pod      string      `json:"pod"`
	Node     string      `json:"node"`
}

// LostDevices are the failed devices of one kind that one pod holds.
type LostDevices struct {
	PlacedPod
	Resource string `json:"resource"`
	Count    int64  `json:"count"`
}

// A Spared pod is protected by a disruption budget.
type Spared struct {
	PlacedPod
	Message string `json:"message"`
}

// An Eviction is a pod that lost its place.
type Eviction struct {
	PlacedPod
	Time    time.Time `json:"time"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
}

// Read describes a cluster, apart from its name and its faults, which only its host knows.
func Read(ctx context.Context, cluster *testbed.Info, nodes *fleet.Fleet) (*Status, error) {
	platform, err := readPlatform(ctx, cluster.Client)
	if err != nil {
		return nil, err
	}
	room, err := capacity.Read(ctx, cluster.Client)
	if err != nil {
		return nil, err
	}
	troubles, err := ReadTroubles(ctx, nodes)
	if err != nil {
		return nil, err
	}
	return &Status{Version: FormatVersion, Platform: platform, Capacity: room, Troubles: troubles}, nil
}

// ReadTroubles asks the fleet, since the API shows none of them.
func ReadTroubles(ctx context.Context, nodes *fleet.Fleet) (Troubles, error) {
	troubles := Troubles{LostDevices: []LostDevices{}, Spared: []Spared{}, Evictions: []Eviction{}}
	losses, err := nodes.Losses(ctx)
	if err != nil {
		return troubles, fmt.Errorf("finding who holds the lost devices: %w", err)
	}
	for _, loss := range losses {
		pod := placed(loss.Pod.ObjectMeta, loss.Pod.Spec.NodeName)
		troubles.LostDevices = append(troubles.LostDevices, LostDevices{PlacedPod: pod, Resource: loss.Resource, Count: loss.Count})
	}
	for _, spared := range nodes.SparedPods() {
		pod := placed(spared.Pod.ObjectMeta, spared.Pod.Spec.NodeName)
		troubles.Spared = append(troubles.Spared, Spared{PlacedPod: pod, Message: spared.Why})
	}
	evictions, total := nodes.Evictions()
	troubles.EvictionsInAll = total
	for _, eviction := range evictions {
		troubles.Evictions = append(troubles.Evictions, Eviction{
			PlacedPod: placed(eviction.Pod, eviction.Node),
			Time:      eviction.Time.Truncate(time.Second),
			Reason:    eviction.Reason,
			Message:   eviction.Message,
		})
	}
	return troubles, nil
}

func placed(pod metav1.ObjectMeta, node string) PlacedPod {
	return PlacedPod{Workload: workloadOf(pod), Pod: pod.Name, Node: node}
}

// workloadOf goes by the pod alone, since its owners may have gone with it.
func workloadOf(pod metav1.ObjectMeta) reports.Ref {
	ref := reports.Ref{Kind: pod.Labels[workloads.KindLabel], Namespace: pod.Namespace, Name: pod.Labels[workloads.NameLabel]}
	if ref.Kind != "" && ref.Name != "" {
		return ref
	}
	owner := metav1.GetControllerOf(&pod)
	if owner == nil {
		return reports.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
	}
	deployment, hasHash := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	if owner.Kind == "ReplicaSet" && hasHash {
		return reports.Ref{Kind: "Deployment", Namespace: pod.Namespace, Name: deployment}
	}
	return reports.Ref{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}
}

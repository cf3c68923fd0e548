package faults

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/fleet"
)

// Harm says what a scenario's fault would do to the user's work that undoing it would not put right.
type Harm string

func (h Harm) Error() string { return string(h) }

// A placedPod is a pod with its node, which is nil while it waits for one.
type placedPod struct {
	*corev1.Pod
	node *corev1.Node
}

// replacingKinds make a pod again as it was. A Job does not count, since it would record a failure.
var replacingKinds = []string{"ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet"}

func (p placedPod) wouldComeBack() bool {
	owner := metav1.GetControllerOf(p.Pod)
	return owner != nil && slices.Contains(replacingKinds, owner.Kind)
}

func (p placedPod) wantsDevices() bool {
	for _, container := range p.Spec.Containers {
		for name := range container.Resources.Limits {
			if strings.Contains(string(name), "/") {
				return true
			}
		}
	}
	return len(p.Spec.ResourceClaims) > 0
}

// CheckHarmless returns a Harm if a fault would cost a pod outside the scenario's own namespace more than a restart.
func CheckHarmless(ctx context.Context, c client.Reader, fault Fault, ownNamespace string) error {
	kind, err := Named(fault.Name)
	if err != nil || kind.endangers == nil {
		return err
	}
	var nodes corev1.NodeList
	if err := c.List(ctx, &nodes); err != nil {
		return fmt.Errorf("listing nodes: %w", err)
	}
	nodesByName := map[string]*corev1.Node{}
	for _, node := range nodes.Items {
		nodesByName[node.Name] = &node
	}
	var pods corev1.PodList
	if err := c.List(ctx, &pods); err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	for _, pod := range pods.Items {
		if pod.Namespace == ownNamespace || pod.DeletionTimestamp != nil {
			continue
		}
		danger := kind.endangers(fault, placedPod{Pod: &pod, node: nodesByName[pod.Spec.NodeName]})
		if danger != "" {
			return Harm(fmt.Sprintf("it would harm your pod %s/%s, %s", pod.Namespace, pod.Name, danger))
		}
	}
	return nil
}

const notMadeAgain = "which nothing would make again"

func byEviction(f Fault, pod placedPod) string {
	if pod.node != nil && fleet.IsNamed(pod.node, f.Subject) && !pod.wouldComeBack() {
		return notMadeAgain
	}
	return ""
}

func byNewNodes(_ Fault, pod placedPod) string {
	if pod.node == nil && !pod.wouldComeBack() {
		return "which could start on a new node, and would go with it"
	}
	return ""
}

func byReplacement(_ Fault, pod placedPod) string {
	if !pod.wouldComeBack() {
		return notMadeAgain
	}
	// All such pods would start again in any order, and would meanwhile take the GPUs that the scenario counts on.
	if pod.wantsDevices() {
		return "which would lose its turn for a GPU when all nodes are replaced"
	}
	return ""
}

func byEnding(f Fault, pod placedPod) string {
	ends := fleet.Fate(f.Value) != fleet.Crash
	if ends && f.Subject == pod.Namespace+"/"+pod.Name && !pod.wouldComeBack() {
		return notMadeAgain
	}
	return ""
}

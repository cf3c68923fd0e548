package capacity

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
)

// A member is a pod, or an object that asks for pods.
type member struct {
	metav1.Object
	kind string
}

func (m member) ref() reports.Ref {
	return reports.Ref{Kind: m.kind, Namespace: m.GetNamespace(), Name: m.GetName()}
}

// A family finds the members of a snapshot by their UIDs.
type family map[types.UID]member

func familyOf(s *snapshot) family {
	f := family{}
	add := func(kind string, obj metav1.Object) { f[obj.GetUID()] = member{Object: obj, kind: kind} }
	for i := range s.custom {
		add(s.custom[i].GetKind(), &s.custom[i])
	}
	for i := range s.deployments.Items {
		add("Deployment", &s.deployments.Items[i])
	}
	for i := range s.replicaSets.Items {
		add("ReplicaSet", &s.replicaSets.Items[i])
	}
	for i := range s.statefulSets.Items {
		add("StatefulSet", &s.statefulSets.Items[i])
	}
	for i := range s.jobs.Items {
		add("Job", &s.jobs.Items[i])
	}
	for i := range s.pods.Items {
		add("Pod", &s.pods.Items[i])
	}
	return f
}

// owner returns the first of an object's owners that is a member.
func (f family) owner(obj metav1.Object) (member, bool) {
	for _, reference := range obj.GetOwnerReferences() {
		owner, found := f[reference.UID]
		if found {
			return owner, true
		}
	}
	return member{}, false
}

// longestLineage ends the walk up the owners if they form a circle.
const longestLineage = 8

// head returns the member that stands at the top of another's owners: the object that the user wrote.
func (f family) head(uid types.UID) member {
	head := f[uid]
	for range longestLineage {
		owner, found := f.owner(head)
		if !found {
			break
		}
		head = owner
	}
	return head
}

// ticketHead returns the workload that a ticket stands for. One that was written by hand stands for itself.
func (f family) ticketHead(t *ticket) member {
	owner, found := f.owner(t)
	if !found {
		return member{Object: t, kind: "Workload"}
	}
	return f.head(owner.GetUID())
}

// platformNamespaces returns the namespaces whose plain Deployments and pods are the platform's or the cluster's own.
func (s *snapshot) platformNamespaces() map[string]bool {
	names := map[string]bool{}
	for _, namespace := range s.namespaces.Items {
		generated := namespace.Labels[api.GeneratedNamespaceLabel] == "true"
		forApplications := namespace.Labels[api.ApplicationNamespaceLabel] == "true"
		reserved := slices.ContainsFunc(reservedPrefixes, func(prefix string) bool { return strings.HasPrefix(namespace.Name, prefix) })
		names[namespace.Name] = generated || forApplications || reserved
	}
	for _, initialization := range s.initializations {
		names[api.Text(&initialization, "spec", "applicationsNamespace")] = true
		names[api.Text(&initialization, "spec", "monitoring", "namespace")] = true
	}
	return names
}

var reservedPrefixes = []string{"kube-", "openshift-", "redhat-ods-", "opendatahub-operator"}

// isUsers reports whether a head is a user's workload, and no part of the platform or of an operator.
func isUsers(head member, platformNamespaces map[string]bool) bool {
	if head.GetDeletionTimestamp() != nil {
		return false
	}
	for _, kind := range customKinds {
		if kind.Kind == head.kind {
			return true
		}
	}
	owner := metav1.GetControllerOfNoCopy(head)
	if owner != nil && slices.Contains(leftOutOwners, owner.Kind) {
		return false
	}
	for _, owner := range head.GetOwnerReferences() {
		if owner.Kind == api.ClusterServiceVersion.Kind || strings.Contains(owner.APIVersion, "platform.opendatahub.io/") {
			return false
		}
	}
	return !platformNamespaces[head.GetNamespace()]
}

// leftOutOwners own pods that are no workload. If one of these is not a member, it is being deleted or it serves the nodes.
var leftOutOwners = []string{"DaemonSet", "Node", "Deployment", "ReplicaSet", "StatefulSet", "Job"}

func compareRefs(a, b reports.Ref) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), compareNames(a.Name, b.Name), strings.Compare(a.Kind, b.Kind))
}

// compareNames puts gpu-2 before gpu-10.
func compareNames(a, b string) int {
	stemA := strings.TrimRight(a, "0123456789")
	stemB := strings.TrimRight(b, "0123456789")
	return cmp.Or(strings.Compare(stemA, stemB), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

package capacity

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/workloads"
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

// descendsFrom reports whether a member, or one of its owners, is among some objects.
func (f family) descendsFrom(uid types.UID, ancestors map[types.UID]bool) bool {
	for range longestLineage {
		owner, found := f.owner(f[uid])
		if ancestors[uid] || !found {
			break
		}
		uid = owner.GetUID()
	}
	return ancestors[uid]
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
		names[namespace.Name] = generated || forApplications || IsReserved(namespace.Name)
	}
	for _, initialization := range s.initializations {
		names[api.Text(&initialization, "spec", "applicationsNamespace")] = true
		names[api.Text(&initialization, "spec", "monitoring", "namespace")] = true
	}
	return names
}

// IsWorkloadKind reports whether users write objects of a kind to get pods.
func IsWorkloadKind(kind schema.GroupKind) bool {
	plain := []string{"Deployment.apps", "StatefulSet.apps", "Job.batch", "Pod"}
	isCustom := slices.ContainsFunc(workloads.Kinds(), func(custom schema.GroupVersionKind) bool { return custom.GroupKind() == kind })
	return isCustom || slices.Contains(plain, kind.String())
}

// IsReserved reports whether a namespace's name marks it as the cluster's or the platform's own.
func IsReserved(namespace string) bool {
	prefixes := []string{"kube-", "openshift-", "redhat-ods-", "opendatahub-operator"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(namespace, prefix) })
}

// isUsers reports whether a head is a user's workload, and no part of the platform or of an operator.
func isUsers(head member, platformNamespaces map[string]bool) bool {
	if head.GetDeletionTimestamp() != nil || isOrphan(head) {
		return false
	}
	// Workbenches may run in one of the platform's namespaces.
	_, isCustom := head.Object.(*unstructured.Unstructured)
	if isCustom {
		return true
	}
	for _, owner := range head.GetOwnerReferences() {
		servesTheCluster := slices.Contains([]string{"DaemonSet", "Node", api.ClusterServiceVersion.Kind}, owner.Kind)
		if servesTheCluster || strings.Contains(owner.APIVersion, "platform.opendatahub.io/") {
			return false
		}
	}
	return !platformNamespaces[head.GetNamespace()]
}

// isOrphan reports whether a head's owner would be a member, had it not just been deleted.
func isOrphan(head member) bool {
	owner := metav1.GetControllerOfNoCopy(head)
	if owner == nil {
		return false
	}
	isCustom := slices.ContainsFunc(workloads.Kinds(), func(kind schema.GroupVersionKind) bool { return kind.Kind == owner.Kind })
	return isCustom || slices.Contains([]string{"Deployment", "ReplicaSet", "StatefulSet", "Job"}, owner.Kind)
}

func compareRefs(a, b reports.Ref) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), compareNames(a.Name, b.Name), strings.Compare(a.Kind, b.Kind))
}

// compareNames puts gpu-2 before gpu-10.
func compareNames(a, b string) int {
	stemA := strings.TrimRight(a, "0123456789")
	stemB := strings.TrimRight(b, "0123456789")
	return cmp.Or(strings.Compare(stemA, stemB), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

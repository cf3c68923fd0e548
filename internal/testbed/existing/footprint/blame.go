package footprint

import (
	"slices"
	"strings"
	"time"

	"github.com/odhsim/odhsim/internal/release"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/api"
)

// usualOperator is the field manager of the operator's plain writes: the name of its binary.
const usualOperator = "manager"

// systemManagers start the names of the cluster's own controllers. What they add to an object makes it nobody else's.
var systemManagers = []string{
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "cluster-network-operator", "cluster-policy-controller",
	"openshift-controller-manager", "openshift.io/", "pod-security-admission-label", "service-ca", "olm",
}

// usualAccounts are in every namespace, and have no field manager.
var usualAccounts = []string{"default", "builder", "deployer"}

// isOperatorKind reports whether the operator reconciles objects of a kind.
func isOperatorKind(kind schema.GroupKind) bool {
	return api.UsualName(kind) != "" || strings.HasSuffix(kind.Group, ".platform.opendatahub.io")
}

// isPlatform reports whether an object is one of the two that install the platform.
func isPlatform(obj object) bool {
	return obj.is(api.DSCInitialization) || obj.is(api.DataScienceCluster)
}

// blame works out who is behind each object of an inventory.
type blame struct {
	inventory
	// Our objects can have caused only what is dated after since and, unless it is zero, not after until.
	since time.Time
	until time.Time
	byUID map[types.UID]object
	// operator has the field managers that the operator is known by.
	operator map[string]bool
}

func newBlame(found inventory, since, until time.Time) blame {
	b := blame{inventory: found, since: since, byUID: map[types.UID]object{}, operator: map[string]bool{usualOperator: true}}
	// What the operator applies, it applies in the name of the kind that asks for it.
	for _, component := range release.EveryComponent() {
		b.operator[component.Name()] = true
	}
	for _, kind := range []schema.GroupVersionKind{api.Auth, api.GatewayConfig, api.Monitoring, api.DataScienceCluster} {
		b.operator[strings.ToLower(kind.Kind)] = true
	}
	for _, obj := range found.objects {
		b.byUID[obj.UID] = obj
		for _, entry := range obj.ManagedFields {
			byHand := entry.Manager == Manager || strings.HasPrefix(entry.Manager, "kubectl")
			if entry.Subresource == "status" && isOperatorKind(obj.kind.GroupKind()) && !byHand {
				b.operator[entry.Manager] = true
			}
		}
	}
	// While a platform of ours stands, it goes on causing things, however long ago its run was killed.
	standing := slices.ContainsFunc(found.objects, func(obj object) bool { return isPlatform(obj) && b.madeByUs(obj) })
	if !standing {
		b.until = until
	}
	return b
}

func (b blame) inRun(when time.Time) bool {
	return when.After(b.since) && (b.until.IsZero() || !when.After(b.until))
}

func (b blame) isNew(obj object) bool { return b.inRun(obj.CreationTimestamp.Time) }

func (b blame) isOperator(manager string) bool {
	return b.operator[manager] || strings.Contains(manager, platformWord+".io")
}

func isSystem(manager string) bool {
	return slices.ContainsFunc(systemManagers, func(prefix string) bool { return strings.HasPrefix(manager, prefix) })
}

// writtenBy reports whether a chosen manager has written an object, apart from its status.
func writtenBy(obj object, chosen func(manager string) bool) bool {
	return slices.ContainsFunc(obj.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "" && chosen(entry.Manager)
	})
}

func isUs(manager string) bool { return manager == Manager }

func (b blame) writtenByOthers(obj object) bool {
	return writtenBy(obj, func(manager string) bool { return !isUs(manager) && !b.isOperator(manager) && !isSystem(manager) })
}

func (b blame) madeByUs(obj object) bool {
	return b.isNew(obj) && writtenBy(obj, isUs) && !b.writtenByOthers(obj)
}

// looksLikeTheOperators needs more than a field manager, since many operators' binaries are called "manager".
func (b blame) looksLikeTheOperators(obj object) bool {
	isAdminGroup := obj.kind.Kind == "Group" && (obj.Name == api.ODH.AdminGroup || obj.Name == api.RHOAI.AdminGroup)
	isRegistries := obj.is(api.Namespace) && (obj.Name == api.ODH.RegistriesNamespace || obj.Name == api.RHOAI.RegistriesNamespace)
	return writtenBy(obj, b.isOperator) && (mentionsPlatform(obj) || isAdminGroup || isRegistries)
}

// caused reports whether an object is ours, or the operator's answer to one of ours, and nobody else has a hand in it.
func (b blame) caused(obj object) bool {
	if !b.isNew(obj) || b.writtenByOthers(obj) {
		return false
	}
	if writtenBy(obj, isUs) {
		return true
	}
	if isPlatform(obj) {
		return false
	}
	if len(obj.OwnerReferences) == 0 {
		return b.looksLikeTheOperators(obj)
	}
	for _, reference := range obj.OwnerReferences {
		kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind()
		owner, known := b.byUID[reference.UID]
		ownerStays := b.present[reference.UID] && (!known || !b.isNew(owner) || b.writtenByOthers(owner))
		if !isOperatorKind(kind) || ownerStays {
			return false
		}
	}
	return true
}

// othersPlatform returns a DSCInitialization or a DataScienceCluster that is not ours, if there is one.
func (b blame) othersPlatform() (object, bool) {
	for _, obj := range b.objects {
		if isPlatform(obj) && !b.madeByUs(obj) {
			return obj, true
		}
	}
	return object{}, false
}

// othersWorkIn returns something of somebody else's that would be deleted with a namespace or a CRD, if there is any.
func (b blame) othersWorkIn(container object) (object, bool) {
	for _, obj := range b.objects {
		inside := obj.Namespace == container.Name
		if container.is(api.CRD) {
			inside = obj.crd == container.Name
		}
		if inside && !b.expendable(obj, container) {
			return obj, true
		}
	}
	return object{}, false
}

// expendable reports whether an object may go with the namespace or CRD that holds it.
func (b blame) expendable(obj, container object) bool {
	if b.caused(obj) {
		return true
	}
	if len(obj.OwnerReferences) > 0 {
		// An owner in the same namespace is judged for itself, and an object whose owners have gone is garbage.
		return !slices.ContainsFunc(obj.OwnerReferences, func(reference metav1.OwnerReference) bool {
			owner, known := b.byUID[reference.UID]
			judgedElsewhere := known && (owner.Namespace == container.Name || b.caused(owner))
			return b.present[reference.UID] && !judgedElsewhere
		})
	}
	if len(obj.ManagedFields) == 0 {
		// An object with no content has no field manager to go by.
		return b.madeByUs(container) || obj.kind.Kind == "ServiceAccount" && slices.Contains(usualAccounts, obj.Name)
	}
	return !writtenBy(obj, func(manager string) bool { return !isSystem(manager) })
}

// restoration returns the merge patch of the metadata that takes the operator's marks off a namespace, and brings back
// the values that they replaced. It is empty if there is nothing to do.
func (b blame) restoration(namespace object, before marks) map[string]map[string]*string {
	patch := map[string]map[string]*string{}
	for field, values := range marksOf(namespace.ObjectMeta) {
		for key, value := range values {
			earlier, existed := before[field][key]
			if existed && earlier == value {
				continue
			}
			if !b.setByOperatorAlone(namespace, field, key) || !b.hadReasonToSet(namespace, key, before) {
				continue
			}
			if patch[field] == nil {
				patch[field] = map[string]*string{}
			}
			patch[field][key] = nil
			if existed {
				patch[field][key] = &earlier
			}
		}
	}
	return patch
}

// hadReasonToSet tells our operator from another of the same name, for the labels that both may set.
func (b blame) hadReasonToSet(namespace object, key string, before marks) bool {
	if slices.Contains(policyLabels, key) {
		return namespace.Labels[api.GeneratedNamespaceLabel] == "true" || namespace.Labels[api.ApplicationNamespaceLabel] == "true"
	}
	if slices.Contains(kueueLabels, key) {
		return slices.ContainsFunc(kueueLabels, func(label string) bool {
			setByOthers := namespace.Labels[label] == "true" && !b.setByOperatorAlone(namespace, "labels", label)
			return setByOthers || before["labels"][label] == "true"
		})
	}
	return true
}

func (b blame) setByOperatorAlone(obj object, field, key string) bool {
	found := false
	for _, entry := range obj.ManagedFields {
		if !manages(entry, field, key) {
			continue
		}
		if !b.isOperatorsWrite(entry) {
			return false
		}
		found = true
	}
	return found
}

// isOperatorsWrite reports whether an entry is for a write that the operator made during the run.
func (b blame) isOperatorsWrite(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == "" && b.isOperator(entry.Manager) && entry.Time != nil && b.inRun(entry.Time.Time)
}

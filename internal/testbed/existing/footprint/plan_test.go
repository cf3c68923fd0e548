package footprint

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/api"
)

var (
	began   = time.Unix(1000, 0)
	during  = began.Add(time.Second)
	binding = api.Kind("rbac.authorization.k8s.io/v1", "ClusterRoleBinding")
	account = api.Kind("v1", "ServiceAccount")
)

// made returns an object that a manager has made during the run. Its UID is its name.
func made(manager string, kind schema.GroupVersionKind, name string) object {
	obj := object{kind: kind, crd: api.CRDName(kind)}
	obj.Name = name
	obj.UID = types.UID(name)
	obj.CreationTimestamp = metav1.NewTime(during)
	if manager == "" {
		return obj
	}
	return obj.writtenBy(manager)
}

func (o object) writtenBy(manager string) object {
	o.ManagedFields = append(o.ManagedFields, metav1.ManagedFieldsEntry{Manager: manager, Time: new(metav1.NewTime(during))})
	return o
}

func (o object) labelledBy(manager, key, value string) object {
	o = o.writtenBy(manager)
	metav1.SetMetaDataLabel(&o.ObjectMeta, key, value)
	o.ManagedFields[len(o.ManagedFields)-1].FieldsV1 = metav1.NewFieldsV1(fmt.Sprintf(`{"f:metadata":{"f:labels":{"f:%s":{}}}}`, key))
	return o
}

func (o object) at(when time.Time) object {
	o.CreationTimestamp = metav1.NewTime(when)
	return o
}

func (o object) in(namespace string) object {
	o.Namespace = namespace
	return o
}

func (o object) ownedBy(owner object) object {
	o.OwnerReferences = []metav1.OwnerReference{{APIVersion: owner.kind.GroupVersion().String(), Kind: owner.kind.Kind, UID: owner.UID}}
	return o
}

func inventoryOf(objects ...object) inventory {
	found := inventory{objects: objects, present: map[types.UID]bool{}}
	for _, obj := range objects {
		found.present[obj.UID] = true
	}
	return found
}

func TestWhatIsRemoved(t *testing.T) {
	ours := made(Manager, api.DSCInitialization, "dsci").writtenBy("manager")
	auth := made("manager", api.Auth, "auth")
	oldAuth := auth.at(began)
	granted := made("auth", binding, "granted")
	applications := made("manager", api.Namespace, "apps").labelledBy("manager", api.GeneratedNamespaceLabel, "true")
	stamped := func(obj object) object { return obj.labelledBy("manager", api.PartOfLabel, "x") }
	notebook := made("dashboard-ui", api.Notebook.Kind, "lab")
	renamed := made("renamed", api.Auth, "auth")
	renamed.ManagedFields = append(renamed.ManagedFields, metav1.ManagedFieldsEntry{Manager: "renamed", Subresource: "status"})
	late := auth.at(began.Add(time.Hour))

	for name, test := range map[string]struct {
		objects []object
		unseen  []string
		removed string
		remains string
	}{
		"ours and the operator's, in order": {
			objects: []object{granted.ownedBy(auth), auth, applications, ours, made(Manager, api.DataScienceCluster, "dsc")},
			removed: "dsc dsci auth granted",
		},
		"an operator by another name":     {objects: []object{renamed}, removed: "auth"},
		"what a deleted owner has left":   {objects: []object{granted.ownedBy(auth)}, removed: "granted"},
		"not what was there before":       {objects: []object{oldAuth, granted.ownedBy(oldAuth)}, remains: "was there before"},
		"not another operator's":          {objects: []object{made("manager", binding, "other")}},
		"not a user's profile":            {objects: []object{made("kubectl-create", api.HardwareProfile, "mine")}},
		"not what a user's object causes": {objects: []object{notebook, stamped(made("manager", account, "sa")).ownedBy(notebook)}},
		"not what a user has edited":      {objects: []object{auth.writtenBy("kubectl-edit")}, remains: "somebody else has written"},
		"not what came long after a kill": {objects: []object{late}},
		"unless our platform still stood": {objects: []object{late, ours}, removed: "dsci auth"},
		"only our own beside another's platform": {
			objects: []object{ours, auth, made("kubectl", api.DataScienceCluster, "theirs"), made(Manager, api.ConfigMap, "own")},
			removed: "own",
			remains: `DataScienceCluster "theirs"`,
		},
		"a namespace with only the system's objects": {
			objects: []object{
				applications, made("", account, "default").in("apps"), made("kube-controller-manager", api.ConfigMap, "ca").in("apps"),
			},
			removed: "apps",
		},
		"not a namespace that a user has filled": {
			objects: []object{applications, made("", account, "mine").in("apps")},
			remains: `holds somebody else's ServiceAccount "mine"`,
		},
		"not a namespace that cannot be seen into": {objects: []object{applications}, unseen: []string{"secrets"}, remains: "secrets"},
		"not a CRD that is in use": {
			objects: []object{stamped(made("manager", api.CRD, notebook.crd)), notebook},
			remains: `holds somebody else's Notebook "lab"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			found := inventoryOf(test.objects...)
			found.unseen = test.unseen
			next := newBlame(found, began, began.Add(time.Minute)).plan(nil)
			var removed []string
			for _, obj := range next.remove {
				removed = append(removed, obj.Name)
			}
			g.Expect(strings.Join(removed, " ")).To(Equal(test.removed))
			if test.remains == "" {
				g.Expect(next.remains).To(BeEmpty())
			} else {
				g.Expect(next.remains).To(ContainElement(ContainSubstring(test.remains)))
			}
		})
	}
}

func TestOnlyTheOperatorsLabelsAreTakenBack(t *testing.T) {
	g := NewWithT(t)
	const security = "pod-security.kubernetes.io/enforce"
	namespace := made("kubectl", api.Namespace, "team").at(began).
		labelledBy("manager", api.GeneratedNamespaceLabel, "true").
		labelledBy("manager", security, "baseline").
		labelledBy("manager", "kueue-managed", "true").
		labelledBy("manager", "kueue.openshift.io/managed", "true").
		labelledBy("manager", "another-operator.test/label", "x").
		labelledBy("kubectl-label", "opendatahub.io/dashboard", "true")

	packed, err := pack(map[types.UID]marks{"team": {"labels": {security: "restricted", "kueue-managed": "true"}}})
	g.Expect(err).NotTo(HaveOccurred())
	var before map[types.UID]marks
	g.Expect(unpack(packed, &before)).To(Succeed())

	anotherOperators := made("manager", api.Namespace, "storage").
		labelledBy("manager", security, "privileged").
		labelledBy("manager", "kueue-managed", "true")

	next := newBlame(inventoryOf(namespace, anotherOperators), began, time.Time{}).plan(before)
	g.Expect(next.remove).To(BeEmpty())
	g.Expect(next.restore).To(HaveLen(1))
	g.Expect(json.Marshal(next.restore[0].metadata)).To(MatchJSON(`{"labels": {
		"opendatahub.io/generated-namespace": null,
		"kueue.openshift.io/managed": null,
		"pod-security.kubernetes.io/enforce": "restricted"
	}}`))
}

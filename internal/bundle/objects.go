package bundle

import (
	"fmt"
	"slices"

	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

type fields = map[string]any

// An installation collects the objects for one bundle in one namespace.
type installation struct {
	*Bundle
	namespace string
	// everywhere is set if the operator is installed for all namespaces, and not only for its own.
	everywhere bool
	objects    []manifest.Object
}

// Objects returns what a cluster holds once OLM has installed the bundle in a namespace: for all namespaces, if it supports that.
// The bundle's other objects come with no namespace, since only a server can tell which of them take one.
func (b *Bundle) Objects(namespace string) []manifest.Object {
	in := &installation{Bundle: b, namespace: namespace, everywhere: b.supports(operators.InstallModeTypeAllNamespaces)}
	for _, other := range b.others {
		other.Unstructured = other.DeepCopy()
		other.SetNamespace("")
		in.objects = append(in.objects, other)
	}
	in.addCSV()
	in.addPermissions()
	for _, deployment := range b.csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		in.addDeployment(*deployment.DeepCopy())
	}
	in.addWebhooks()
	return in.objects
}

// add adds an object that OLM makes, with content of any type that becomes JSON.
func (in *installation) add(kind schema.GroupVersionKind, namespace, name string, content fields) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	// The content was decoded from JSON, so it can be encoded again.
	_ = api.Reshape(content, &obj.Object)
	obj.SetGroupVersionKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	obj.SetLabels(map[string]string{
		"olm.owner":           in.Name,
		"olm.owner.kind":      api.ClusterServiceVersion.Kind,
		"olm.owner.namespace": in.namespace,
		"olm.managed":         "true",
	})
	in.objects = append(in.objects, manifest.Object{Unstructured: obj, Source: manifest.Document{File: in.written.Source.File}})
	return obj
}

// annotations are those of the ClusterServiceVersion, which its pods get too.
func (in *installation) annotations() map[string]string {
	group := map[string]string{"olm.operatorNamespace": in.namespace, "olm.targetNamespaces": in.namespace}
	if in.everywhere {
		group["olm.targetNamespaces"] = ""
	}
	return labels.Merge(in.csv.Annotations, group)
}

func (in *installation) addCSV() {
	csv := manifest.Object{Unstructured: in.written.DeepCopy(), Source: in.written.Source}
	csv.SetNamespace(in.namespace)
	csv.SetAnnotations(in.annotations())
	csv.Object["status"] = fields{"phase": "Succeeded", "reason": "InstallSucceeded"}
	in.objects = append(in.objects, csv)

	var deployments []string
	for _, deployment := range in.csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		deployments = append(deployments, deployment.Name)
	}
	spec := fields{"deployments": deployments, "serviceAccounts": in.accounts()}
	in.add(api.OperatorCondition, in.namespace, in.Name, fields{"spec": spec})
}

// accounts returns the names of the service accounts that have permissions.
func (in *installation) accounts() []string {
	strategy := in.csv.Spec.InstallStrategy.StrategySpec
	names := []string{}
	for _, permission := range slices.Concat(strategy.Permissions, strategy.ClusterPermissions) {
		if !slices.Contains(names, permission.ServiceAccountName) {
			names = append(names, permission.ServiceAccountName)
		}
	}
	return names
}

// seeNamespaces is what OLM adds to the permissions of an operator that it installs for all namespaces.
var seeNamespaces = rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"get", "list", "watch"}}

func (in *installation) addPermissions() {
	strategy := in.csv.Spec.InstallStrategy.StrategySpec
	ownCondition := rbacv1.PolicyRule{
		APIGroups:     []string{api.OperatorCondition.Group},
		Resources:     []string{"operatorconditions"},
		ResourceNames: []string{in.Name},
		Verbs:         []string{"get", "update", "patch"},
	}
	for i, account := range in.accounts() {
		if !in.holds("ServiceAccount", account) {
			in.add(api.Kind("v1", "ServiceAccount"), in.namespace, account, fields{})
		}
		in.grant("Role", fmt.Sprint("condition-", i), account, []rbacv1.PolicyRule{ownCondition})
	}
	for i, permission := range strategy.Permissions {
		in.grant("Role", fmt.Sprint("own-", i), permission.ServiceAccountName, permission.Rules)
		if in.everywhere {
			rules := append(slices.Clone(permission.Rules), seeNamespaces)
			in.grant("ClusterRole", fmt.Sprint("everywhere-", i), permission.ServiceAccountName, rules)
		}
	}
	for i, permission := range strategy.ClusterPermissions {
		in.grant("ClusterRole", fmt.Sprint("cluster-", i), permission.ServiceAccountName, permission.Rules)
	}
}

func (in *installation) holds(kind, name string) bool {
	return slices.ContainsFunc(in.others, func(obj manifest.Object) bool { return obj.GetKind() == kind && obj.GetName() == name })
}

// grant adds a Role or a ClusterRole, and binds it to an account.
func (in *installation) grant(kind, suffix, account string, rules []rbacv1.PolicyRule) {
	name := in.Name + "-" + suffix
	namespace := in.namespace
	if kind == "ClusterRole" {
		namespace = ""
	}
	in.add(rbacv1.SchemeGroupVersion.WithKind(kind), namespace, name, fields{"rules": rules})
	in.add(rbacv1.SchemeGroupVersion.WithKind(kind+"Binding"), namespace, name, fields{
		"roleRef":  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name},
		"subjects": []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: in.namespace, Name: account}},
	})
}

func (in *installation) addDeployment(deployment operators.StrategyDeploymentSpec) {
	template := &deployment.Spec.Template
	template.Annotations = labels.Merge(template.Annotations, in.annotations())
	conditionName := corev1.EnvVar{Name: "OPERATOR_CONDITION_NAME", Value: in.Name}
	for i := range template.Spec.Containers {
		container := &template.Spec.Containers[i]
		container.Env = slices.DeleteFunc(container.Env, func(other corev1.EnvVar) bool { return other.Name == conditionName.Name })
		container.Env = append(container.Env, conditionName)
	}
	in.serveWebhooks(&deployment)
	obj := in.add(api.Deployment, in.namespace, deployment.Name, fields{"spec": deployment.Spec})
	obj.SetLabels(labels.Merge(deployment.Label, obj.GetLabels()))
}

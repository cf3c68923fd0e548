package catalog

import (
	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/lib/version"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/openshift"
)

// newCSV returns an operator's ClusterServiceVersion, whole enough for a real OLM to install.
func newCSV(namespace string, p openshift.Prerequisite) *v1alpha1.ClusterServiceVersion {
	csv := &v1alpha1.ClusterServiceVersion{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: p.CSVName(), Labels: map[string]string{PackageLabel: p.Package}},
		Spec: v1alpha1.ClusterServiceVersionSpec{
			DisplayName: p.Name + " (odhsim's stand-in)",
			Version:     version.OperatorVersion{Version: semver.MustParse(p.Version)},
			InstallModes: []v1alpha1.InstallMode{
				{Type: v1alpha1.InstallModeTypeOwnNamespace, Supported: true},
				{Type: v1alpha1.InstallModeTypeSingleNamespace, Supported: true},
				{Type: v1alpha1.InstallModeTypeMultiNamespace, Supported: true},
				{Type: v1alpha1.InstallModeTypeAllNamespaces, Supported: true},
			},
			InstallStrategy: v1alpha1.NamedInstallStrategy{
				StrategyName: v1alpha1.InstallStrategyNameDeployment,
				StrategySpec: v1alpha1.StrategyDetailsDeployment{DeploymentSpecs: []v1alpha1.StrategyDeploymentSpec{deploymentOf(p)}},
			},
		},
	}
	for _, owned := range p.APIs {
		description := v1alpha1.CRDDescription{Name: owned.CRDName(), Kind: owned.Kind, Version: owned.GVK().Version}
		csv.Spec.CustomResourceDefinitions.Owned = append(csv.Spec.CustomResourceDefinitions.Owned, description)
	}
	return csv
}

// deploymentOf describes a pod that asks for nothing and tolerates everything, so that it runs on any fleet.
func deploymentOf(p openshift.Prerequisite) v1alpha1.StrategyDeploymentSpec {
	podLabels := map[string]string{"name": p.Deployment}
	return v1alpha1.StrategyDeploymentSpec{
		Name:  p.Deployment,
		Label: map[string]string{PackageLabel: p.Package},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(1)),
			Selector: &metav1.LabelSelector{MatchLabels: podLabels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: podLabels},
				Spec: corev1.PodSpec{
					Containers:  []corev1.Container{{Name: "manager", Image: "odhsim.test/" + p.Name + ":" + p.Version}},
					Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
				},
			},
		},
	}
}

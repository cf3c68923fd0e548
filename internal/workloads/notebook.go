package workloads

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// proxies are the containers that the notebook controller puts in front of a Notebook that asks for one. The second is from before 3.0.
var proxies = []struct{ annotation, container string }{
	{"notebooks.opendatahub.io/inject-auth", "kube-rbac-proxy"},
	{"notebooks.opendatahub.io/inject-oauth", "oauth-proxy"},
}

// proxyOf returns the name of a workload's proxy, or "" if it has none.
func proxyOf(obj *unstructured.Unstructured) string {
	for _, proxy := range proxies {
		if obj.GetKind() == api.Notebook.Kind.Kind && obj.GetAnnotations()[proxy.annotation] == "true" {
			return proxy.container
		}
	}
	return ""
}

func planNotebook(obj *unstructured.Unstructured, _ []unstructured.Unstructured) (Plan, error) {
	template, _, _ := unstructured.NestedFieldNoCopy(obj.Object, api.Notebook.PodPath...)
	group := Group{Replicas: 1}
	group.Template.Labels = map[string]string{"notebook-name": obj.GetName()}
	spec := &group.Template.Spec
	err := api.Reshape(template, spec)
	if err != nil {
		return Plan{}, err
	}
	proxy := proxyOf(obj)
	if proxy != "" && indexOfContainer(spec.Containers, proxy) < 0 {
		resources, err := proxyResources(obj.GetAnnotations())
		if err != nil {
			return Plan{}, err
		}
		spec.Containers = append(spec.Containers, corev1.Container{Name: proxy, Image: "images.odhsim.test/proxy", Resources: resources})
	}
	return Plan{Groups: []Group{group}}, nil
}

// proxyResources returns what the proxy asks for, which counts against a node and a quota like the rest.
func proxyResources(annotations map[string]string) (corev1.ResourceRequirements, error) {
	defaults := map[corev1.ResourceName]string{corev1.ResourceCPU: "100m", corev1.ResourceMemory: "64Mi"}
	lists := map[string]corev1.ResourceList{"request": {}, "limit": {}}
	for bound, list := range lists {
		for name, fallback := range defaults {
			key := fmt.Sprintf("notebooks.opendatahub.io/auth-sidecar-%s-%s", name, bound)
			text := cmp.Or(annotations[key], fallback)
			if !plainQuantity.MatchString(text) {
				return corev1.ResourceRequirements{}, fmt.Errorf("the annotation %s is not a quantity", key)
			}
			list[name] = resource.MustParse(text)
		}
	}
	return corev1.ResourceRequirements{Requests: lists["request"], Limits: lists["limit"]}, nil
}

// plainQuantity leaves out exponents, since a large one takes for ever to parse.
var plainQuantity = regexp.MustCompile(`^(\d{1,18}(\.\d{1,9})?|\.\d{1,9})([mkMGT]|[KMGT]i)?$`)

func indexOfContainer(containers []corev1.Container, name string) int {
	return slices.IndexFunc(containers, func(container corev1.Container) bool { return container.Name == name })
}

// supplyAccount makes the service account that the real controller makes for a Notebook with a proxy. The dashboard's
// Notebooks name that account, and admission refuses their pods without it.
func supplyAccount(ctx context.Context, c client.Client, workload *unstructured.Unstructured) error {
	if proxyOf(workload) == "" {
		return nil
	}
	account := api.Object(api.Kind("v1", "ServiceAccount"), workload.GetNamespace(), workload.GetName())
	account.SetOwnerReferences(ownedBy(workload))
	return client.IgnoreAlreadyExists(c.Create(ctx, account))
}

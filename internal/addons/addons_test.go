package addons

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/manifest"
)

func parse(t *testing.T, text string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := manifest.Objects("test", []byte(text))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	var all []*unstructured.Unstructured
	for _, obj := range objects {
		all = append(all, obj.Unstructured)
	}
	return all
}

func TestOnlyPackagesOfTheCatalogueHaveDuties(t *testing.T) {
	for name := range duties {
		_, known := catalog.Offer(name)
		if !known {
			t.Errorf("no prerequisite has the package %s", name)
		}
	}
}

func TestAConfigurationKeepsConditionsThatSomeoneElseWrote(t *testing.T) {
	g := NewWithT(t)
	for status, want := range map[string]string{"{}": "Available", "{conditions: [{type: Broken}]}": "Broken"} {
		obj := parse(t, "{apiVersion: operator.openshift.io/v1, kind: JobSetOperator, metadata: {name: c}, status: "+status+"}")[0]
		cluster := fake.NewClientBuilder().WithObjects(obj).WithStatusSubresource(obj).Build()
		key := client.ObjectKeyFromObject(obj)
		g.Expect(configuration{"JobSetOperator"}.sync(t.Context(), cluster, key)).To(Succeed())
		g.Expect(cluster.Get(t.Context(), key, obj)).To(Succeed())
		g.Expect(api.StatusOf(obj).Conditions[0].Type).To(Equal(want))
	}
}

func TestAServerIsReadyOnlyWithAllItsPods(t *testing.T) {
	g := NewWithT(t)
	obj := parse(t, "{apiVersion: a/v1, kind: A, metadata: {name: a}, spec: {replicas: 3, prometheusConfig: {replicas: 2}}}")[0]
	g.Expect(monitoringStack.workloadFor(obj).GetName()).To(Equal("prometheus-a"))
	g.Expect(monitoringStack.statusOf(obj, 1)["conditions"]).To(ConsistOf(HaveKeyWithValue("status", "False")))
	g.Expect(monitoringStack.statusOf(obj, 2)["conditions"]).To(ConsistOf(HaveKeyWithValue("status", "True")))
	g.Expect(collector.statusOf(obj, 2)["scale"]).To(HaveKeyWithValue("statusReplicas", "2/3"))
	g.Expect(tempoStack.wantedReplicas(obj)).To(BeEquivalentTo(1))
}

const routeAndGateway = `
{apiVersion: v1, kind: Namespace, metadata: {name: apps, labels: {team: a}}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: class}, spec: {controllerName: %s}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: door, namespace: ingress}
spec: {gatewayClassName: class, listeners: [{name: https, allowedRoutes: {namespaces: %s}}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: way, namespace: apps}
spec: {parentRefs: [{kind: Gateway, name: door, namespace: ingress, sectionName: %q}]}
`

func TestARouteAttachesWhereAListenerAllowsIt(t *testing.T) {
	for _, row := range []struct{ controller, namespaces, section, reason string }{
		{gatewayController, "{}", "", "NotAllowedByListeners"},
		{gatewayController, "{from: All}", "", "Accepted"},
		{gatewayController, "{from: All}", "http", "NoMatchingParent"},
		{gatewayController, "{from: Selector, selector: {matchLabels: {team: a}}}", "https", "Accepted"},
		{gatewayController, "{from: Selector, selector: {matchLabels: {team: b}}}", "", "NotAllowedByListeners"},
		{"another", "{from: All}", "", ""},
	} {
		n := network{}
		for _, obj := range parse(t, fmt.Sprintf(routeAndGateway, row.controller, row.namespaces, row.section)) {
			n[obj.GroupVersionKind()] = map[client.ObjectKey]*unstructured.Unstructured{client.ObjectKeyFromObject(obj): obj}
		}
		status := n.statuses()[n.find(routeKind, "apps", "way")]
		matches := status == nil
		if row.reason != "" {
			conditions := []any{fields{"reason": row.reason}, fields{"reason": "ResolvedRefs"}}
			matches = api.Contains(status, fields{"parents": []any{fields{"conditions": conditions}}})
		}
		if !matches {
			t.Errorf("%+v: the route's status is %v", row, status)
		}
	}
}

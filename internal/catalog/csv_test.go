package catalog

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/openshift"
)

func TestADeploymentFollowsItsCSV(t *testing.T) {
	g := NewWithT(t)
	offer, _ := Offer("job-set")
	csv := newCSV("ns", offer)
	csv.Generation = 1
	c := &Catalog{client: fake.NewClientBuilder().WithScheme(scheme).WithObjects(csv).WithStatusSubresource(csv).Build()}
	deployment := &appsv1.Deployment{}
	sync := func() {
		g.Expect(c.syncCSV(t.Context(), client.ObjectKeyFromObject(csv))).To(Succeed())
		g.Expect(c.client.Get(t.Context(), client.ObjectKeyFromObject(csv), csv)).To(Succeed())
		g.Expect(c.client.Get(t.Context(), client.ObjectKey{Namespace: "ns", Name: offer.Deployment}, deployment)).To(Succeed())
	}

	sync()
	g.Expect(csv.Status.Phase).To(Equal(v1alpha1.CSVPhaseInstalling))

	deployment.Status.AvailableReplicas = 1
	g.Expect(c.client.Status().Update(t.Context(), deployment)).To(Succeed())
	sync()
	g.Expect(csv.Status.Phase).To(Equal(v1alpha1.CSVPhaseSucceeded))

	csv.Generation++
	csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Replicas = new(int32(0))
	g.Expect(c.client.Update(t.Context(), csv)).To(Succeed())
	sync()
	g.Expect(deployment.Spec.Replicas).To(HaveValue(BeZero()))
}

func TestUninstallTakesBackOnlyWhatWasRecorded(t *testing.T) {
	g := NewWithT(t)
	offer, _ := Offer("job-set")
	crd := openshift.MustAPI("JobSetOperator").CRD()
	crd.Labels = map[string]string{"operators.coreos.com/earlier": ""}
	c := &Catalog{client: fake.NewClientBuilder().WithScheme(scheme).WithObjects(crd, newOperatorGroup("ns")).Build()}
	c.serve = func(context.Context, []*apiextensionsv1.CustomResourceDefinition) error { return nil }
	plan := &v1alpha1.InstallPlan{ObjectMeta: metav1.ObjectMeta{Namespace: "ns"}}
	plan.Status.Plan = stepsOf(&v1alpha1.Subscription{Spec: &v1alpha1.SubscriptionSpec{}}, offer)

	record := c.Record()
	g.Expect(c.execute(t.Context(), plan, offer)).To(Succeed())
	g.Expect(c.client.Patch(t.Context(), crd, labelPatch(map[string]string{"operators.coreos.com/later": "", "other": ""}))).To(Succeed())
	g.Expect(crd.Labels).To(HaveKey(managedLabel))

	var removed []string
	g.Expect(record.Uninstall(t.Context(), func(_ context.Context, obj *unstructured.Unstructured) error {
		removed = append(removed, obj.GetKind())
		return nil
	})).To(Succeed())
	g.Expect(removed).To(Equal([]string{"ClusterServiceVersion", "OperatorCondition", "Deployment"}))
	g.Expect(c.client.Get(t.Context(), client.ObjectKeyFromObject(crd), crd)).To(Succeed())
	g.Expect(crd.Labels).To(Equal(map[string]string{"operators.coreos.com/earlier": "", "other": ""}))
}

func newOperatorGroup(namespace string) client.Object {
	return api.Object(operatorGroupKind, namespace, "group")
}

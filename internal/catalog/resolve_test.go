package catalog

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/openshift"
)

func TestAChannelOrAStartingCSVChoosesTheVersion(t *testing.T) {
	for _, row := range []struct{ name, channel, starting, want string }{
		{name: "kueue-operator", want: "kueue-operator.v1.2.0"},
		{name: "kueue-operator", channel: "stable-v1.1", want: "kueue-operator.v1.1.0"},
		{name: "job-set", channel: "tech-preview-v0.1", want: "jobset-operator.v0.1.0"},
		{name: "openshift-cert-manager-operator", channel: "stable-v1", want: "cert-manager-operator.v1.18.0"},
		{name: "openshift-custom-metrics-autoscaler-operator", channel: "stable-2.17", want: "custom-metrics-autoscaler.v2.17.2"},
		{name: "tempo-product", channel: "stable", starting: "tempo-operator.v0.16.0-2", want: "tempo-operator.v0.16.0-2"},
		{
			name: "tempo-product", channel: "stable", starting: "tempo.v1.0.0",
			want: "constraints not satisfiable: no operators found with name tempo.v1.0.0 in channel stable of package tempo-product " +
				"in the catalog referenced by subscription s, subscription s exists",
		},
		{
			name: "jobset-operator",
			want: "constraints not satisfiable: no operators found in package jobset-operator in the catalog referenced by " +
				"subscription s, subscription s exists",
		},
	} {
		spec := &v1alpha1.SubscriptionSpec{Package: row.name, Channel: row.channel, StartingCSV: row.starting}
		resolved, err := resolve(&v1alpha1.Subscription{ObjectMeta: metav1.ObjectMeta{Name: "s"}, Spec: spec})
		got := resolved.CSVName()
		if err != nil {
			got = err.Error()
		}
		if got != row.want {
			t.Errorf("%+v: got %s", row, got)
		}
	}
}

func TestOtherCataloguesAndThePlatformAreLeftAlone(t *testing.T) {
	g := NewWithT(t)
	answers := func(name, sourceNamespace string) bool {
		return answersFor(&v1alpha1.SubscriptionSpec{Package: name, CatalogSourceNamespace: sourceNamespace})
	}
	g.Expect(answers("job-set", "mirrors")).To(BeTrue())
	g.Expect(answers("unknown", marketplace)).To(BeTrue())
	g.Expect(answers("unknown", "mirrors")).To(BeFalse())
	g.Expect(answers("rhods-operator", marketplace)).To(BeFalse())
	g.Expect(answersFor(nil)).To(BeFalse())
}

func TestEveryPrerequisiteResolvesFromItsOwnSubscription(t *testing.T) {
	g := NewWithT(t)
	for _, prerequisite := range openshift.Prerequisites {
		objects := subscriptionTo(prerequisite)
		sub := &v1alpha1.Subscription{}
		g.Expect(scheme.Convert(objects[len(objects)-1], sub, nil)).To(Succeed())
		g.Expect(resolve(sub)).To(Equal(prerequisite))
		g.Expect(newCSV("ns", prerequisite).Spec.CustomResourceDefinitions.Owned).To(HaveLen(len(prerequisite.APIs)))
	}
}

package kueue

import (
	"io"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/release"
)

func TestTheOperatorsObjectConfiguresKueue(t *testing.T) {
	all := []string{Pod, Deployment, StatefulSet, BatchJob, RayCluster, RayJob, PyTorchJob}
	for written, want := range map[string]Config{
		"{}":                                     {Frameworks: all},
		"{integrations: {frameworks: [RayJob]}}": {Frameworks: []string{RayJob}},
		"{workloadManagement: {labelPolicy: None}}": {Frameworks: all, HoldUnlabelled: true},
		"{gangScheduling: {policy: None}}":          {Frameworks: all},
		"{preemption: {preemptionPolicy: FairSharing}}": {
			Frameworks: all, Scheduling: Scheduling{FairSharing: true},
		},
		"{gangScheduling: {policy: ByWorkload, byWorkload: {admission: Parallel}}}": {
			Frameworks: all, Scheduling: Scheduling{PodsReadyTimeout: 5 * time.Minute},
		},
		"{gangScheduling: {policy: ByWorkload, byWorkload: {admission: Sequential, timeoutSeconds: 60}}}": {
			Frameworks: all, Scheduling: Scheduling{PodsReadyTimeout: time.Minute, OneAtATime: true},
		},
	} {
		g := NewWithT(t)
		text := "{apiVersion: kueue.openshift.io/v1, kind: Kueue, metadata: {name: cluster}, spec: {config: " + written + "}}"
		objects, err := manifest.Objects("test", []byte(text))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(configOf(objects[0].Unstructured)).To(Equal(want), written)
	}
}

func TestWhichNamespacesAreManaged(t *testing.T) {
	for _, row := range []struct {
		ownNamespace, name, label string
		isManaged                 bool
	}{
		{"", "team", "true", true},
		{"", "team", "false", false},
		{"", "team", "", false},
		{"platform", "team", "", true},
		{"platform", "platform", "true", false},
		{"platform", "kube-system", "", false},
	} {
		g := NewWithT(t)
		selector, err := metav1.LabelSelectorAsSelector(ManagedNamespaces(row.ownNamespace))
		g.Expect(err).NotTo(HaveOccurred())
		namespace := labels.Set{"kubernetes.io/metadata.name": row.name, ManagedLabel: row.label}
		g.Expect(selector.Matches(namespace)).To(Equal(row.isManaged), "%+v", row)
	}
}

func TestTheCRDsServeBothVersionsAndHaveNoDescriptions(t *testing.T) {
	g := NewWithT(t)
	crds, err := CRDs(nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(crds).To(HaveLen(8))
	for _, crd := range crds {
		g.Expect(crd.Spec.Versions).To(HaveExactElements(HaveField("Name", "v1beta1"), HaveField("Storage", true)), crd.Name)
		for _, version := range crd.Spec.Versions {
			g.Expect(version.AdditionalPrinterColumns).NotTo(ContainElement(HaveField("Description", Not(BeEmpty()))))
		}
		release.WalkSchemas(crd, func(path string, schema *apiextensionsv1.JSONSchemaProps) {
			g.Expect(schema.Description).To(BeEmpty(), path)
		})
	}
}

func TestOnlyStandInsAreReplaced(t *testing.T) {
	g := NewWithT(t)
	crds, err := CRDs(nil)
	g.Expect(err).NotTo(HaveOccurred())
	named := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, crd := range crds {
		named[crd.Spec.Names.Kind] = crd.DeepCopy()
	}
	foreign := named["Cohort"]
	foreign.Annotations = nil
	cluster := fake.NewClientBuilder().WithScheme(api.Scheme).
		WithObjects(openshift.MustAPI("LocalQueue").CRD(), named["WorkloadPriorityClass"], foreign).
		Build()

	survey, err := surveyCRDs(t.Context(), cluster, crds)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(survey.foreign).To(ConsistOf(foreign.Name))
	g.Expect(survey.standIns).To(ConsistOf(named["LocalQueue"]))
	g.Expect(survey.missing).To(HaveLen(len(crds) - 3))

	g.Expect(replaceStandIn(t.Context(), cluster, survey.standIns[0])).To(Succeed())
	survey, err = surveyCRDs(t.Context(), cluster, crds)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(survey.standIns).To(BeEmpty())
	g.Expect(survey.foreign).To(ConsistOf(foreign.Name))
}

func TestEachHoldEndsWhenTheProgramIsIdleOrGone(t *testing.T) {
	for signs, want := range map[string]string{"": ")", "-": ")", "-+-": ")()", "+-++": ")()"} {
		var happened strings.Builder
		end := func() { happened.WriteString(")") }
		hold := func() func() {
			happened.WriteString("(")
			return end
		}
		followActivity(io.NopCloser(strings.NewReader(signs)), end, hold)
		NewWithT(t).Expect(happened.String()).To(Equal(want), signs)
	}
}

package openshift

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/release"
)

func TestEveryCRDHasItsOwnNameAndOneStoredVersion(t *testing.T) {
	all := append([]*apiextensionsv1.CustomResourceDefinition{}, CRDs(release.Baseline())...)
	for _, prerequisite := range Prerequisites {
		for _, owned := range prerequisite.APIs {
			if !slices.Contains(Facade, owned) {
				all = append(all, owned.CRD())
			}
		}
	}
	seen := map[string]bool{}
	for _, crd := range all {
		stored := 0
		for _, version := range crd.Spec.Versions {
			if version.Storage {
				stored++
			}
		}
		if stored != 1 || seen[crd.Name] || crd.Name != crd.Spec.Names.Plural+"."+crd.Spec.Group {
			t.Errorf("%s has %d stored versions, or a wrong or repeated name", crd.Name, stored)
		}
		seen[crd.Name] = true
	}
}

func TestAGroupTellsKindsOfOneNameApart(t *testing.T) {
	g := NewWithT(t)
	g.Expect(MustAPI("ServiceMonitor").CRDName()).To(Equal("servicemonitors.monitoring.coreos.com"))
	g.Expect(MustAPI("ServiceMonitor.monitoring.rhobs").CRDName()).To(Equal("servicemonitors.monitoring.rhobs"))
	_, found := APINamed("Widget")
	g.Expect(found).To(BeFalse())
}

func TestAPrerequisiteIsFoundByAnyOfItsNames(t *testing.T) {
	g := NewWithT(t)
	for name, csv := range map[string]string{
		"jobset-operator":        "jobset-operator.v1.0.0",
		"jobset":                 "jobset-operator.v1.0.0",
		"job-set@v2.1.0":         "jobset-operator.v2.1.0",
		"kueue@1.1":              "kueue-operator.v1.1.0",
		"openshift-cert-manager": "cert-manager-operator.v1.18.0",
	} {
		prerequisite, err := PrerequisiteNamed(name)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(prerequisite.CSVName()).To(Equal(csv))
	}
	g.Expect(PrerequisiteNamed("other")).Error().To(MatchError(ContainSubstring("choose from jobset-operator, ")))
	g.Expect(PrerequisiteNamed("kueue@new")).Error().To(MatchError(`"new" is no version of kueue-operator: give one such as 1.2.0`))
}

func TestABinaryServesReleasesUpToThreeMinorsBack(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Names(Releases(33))).To(Equal("4.19, 4.20"))
	g.Expect(Names(Releases(37))).To(Equal("4.21, 4.22, 5.0"))
	g.Expect(Releases(37)[0].NodeInfo().KubeletVersion).To(Equal("v1.34.0"))
}

func TestTheSubscriptionNamesTheCSVThatOwnsTheCRDs(t *testing.T) {
	g := NewWithT(t)
	objects := Installation(api.RHOAI, "3.3.0", []*apiextensionsv1.CustomResourceDefinition{MustAPI("RayJob").CRD()})
	g.Expect(objects[0].GetName()).To(Equal("rhods-operator.v3.3.0"))
	g.Expect(objects[0].Object["spec"]).To(HaveKeyWithValue("customresourcedefinitions", HaveKeyWithValue("owned", HaveLen(2))))
	g.Expect(api.Text(objects[1], "status", "installedCSV")).To(Equal(objects[0].GetName()))
}

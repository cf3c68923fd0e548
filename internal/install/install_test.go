package install

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/odhsim/odhsim/internal/api"
)

func TestFixturesAreExpandedBeforeTheyAreRead(t *testing.T) {
	g := NewWithT(t)
	variables := strings.NewReplacer("${DOMAIN}", "expanded.test", "${TOPOLOGY}", "a", "${RELEASE}", "b", "${VERSION}", "c")
	objects, err := Fixtures("openshift/*.yaml", variables.Replace)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(api.JSON(objects)).To(ContainSubstring("expanded.test"))
	g.Expect(Fixtures("openshift/*.yaml", func(string) string { return "a: [" })).Error().To(MatchError(HavePrefix("openshift/")))
}

func TestAnObjectIsAppliedWithItsStatus(t *testing.T) {
	g := NewWithT(t)
	c := fake.NewClientBuilder().Build()
	obj := api.Object(api.Node, "", "a")
	obj.Object["status"] = map[string]any{"phase": "Running"}
	original := obj.DeepCopy()
	g.Expect(Objects(t.Context(), c, obj)).To(Succeed())
	g.Expect(obj).To(Equal(original))
	var node corev1.Node
	g.Expect(c.Get(t.Context(), client.ObjectKey{Name: "a"}, &node)).To(Succeed())
	g.Expect(node.Status.Phase).To(Equal(corev1.NodeRunning))
}

func TestAStatusPatchMissesANewerObjectOfTheSameName(t *testing.T) {
	g := NewWithT(t)
	node := api.Object(api.Node, "", "a")
	node.SetUID("new")
	c := fake.NewClientBuilder().WithObjects(node).Build()
	status := map[string]any{"phase": "Running"}
	older := node.DeepCopy()
	older.SetUID("old")
	g.Expect(c.Status().Patch(t.Context(), older, StatusPatch(older, status))).NotTo(Succeed())
	g.Expect(c.Status().Patch(t.Context(), node, StatusPatch(node, status))).To(Succeed())
	g.Expect(api.Text(node, "status", "phase")).To(Equal("Running"))
}

func TestOnlyACRDThatIsStillHeldBackIsBackdated(t *testing.T) {
	for age, moves := range map[time.Duration]time.Duration{0: -holdBack, time.Minute: 0} {
		synctest.Test(t, func(t *testing.T) {
			g := NewWithT(t)
			since := time.Now().Add(-age)
			crd := &apiextensionsv1.CustomResourceDefinition{}
			crd.Name = "widgets.example.test"
			crd.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{
				{Type: apiextensionsv1.Established, LastTransitionTime: metav1.NewTime(since)},
			}
			c := fake.NewClientBuilder().WithScheme(api.Scheme).WithObjects(crd).WithStatusSubresource(crd).Build()
			g.Expect(backdate(t.Context(), c, crd.Name)).To(Succeed())
			g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(crd), crd)).To(Succeed())
			g.Expect(crd.Status.Conditions[0].LastTransitionTime.Sub(since)).To(Equal(moves))
		})
	}
}

func TestCRDsWaitsUntilDiscoveryListsThem(t *testing.T) {
	g := NewWithT(t)
	var polls atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("/apis", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"groups": [{"name": "example.test", "versions": [{"groupVersion": "example.test/v1", "version": "v1"}]}]}`)
	})
	mux.HandleFunc("/apis/example.test/v1", func(w http.ResponseWriter, _ *http.Request) {
		plural := "others"
		if polls.Add(1) >= 3 {
			plural = "widgets"
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"groupVersion": "example.test/v1", "resources": [{"name": %q}]}`, plural)
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	crd := &apiextensionsv1.CustomResourceDefinition{}
	crd.Name = "widgets.example.test"
	crd.Spec.Group = "example.test"
	crd.Spec.Names.Plural = "widgets"
	crd.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true}}
	c := fake.NewClientBuilder().WithScheme(api.Scheme).Build()
	// It is given twice, since one that exists already is no error.
	g.Expect(CRDs(t.Context(), c, &rest.Config{Host: server.URL}, crd, crd)).To(Succeed())
	g.Expect(polls.Load()).To(BeEquivalentTo(3))
	g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(crd), crd)).To(Succeed())
}

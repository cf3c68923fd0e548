package blackbox

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"
)

// Conversion needs the restored CRD to trust the new cluster's authority, and the platform needs the restored roles.
const needsASoundStart = `Feature: Start
  Scenario: A platform through both versions
    Given a ready platform with "ray" Managed
    When a v1 client labels the DataScienceCluster
    Then it is admitted
`

func TestADamagedSnapshotIsReplacedByOneThatIsUsedAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.env = append(u.env, "HOME="+u.path("home"))
	feature := u.write("a.feature", needsASoundStart)
	u.run(0, "run", feature)
	var saved []string
	for _, cache := range []string{".cache", "Library/Caches"} {
		found, _ := filepath.Glob(filepath.Join(u.path("home"), cache, "odhsim", "snapshots", "*"))
		saved = append(saved, found...)
	}
	u.Expect(saved).To(HaveLen(1))
	snapshot := saved[0]

	u.Expect(os.Truncate(snapshot, 1000)).To(Succeed())
	u.run(0, "run", feature)
	file, err := os.Open(snapshot)
	u.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	unpacking, err := gzip.NewReader(file)
	u.Expect(err).NotTo(HaveOccurred())
	content, err := io.ReadAll(unpacking)
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(strings.Contains(string(content), "system:discovery")).To(BeTrue())
	// The second is how a key or a certificate begins in base64.
	for _, secret := range []string{"-----BEGIN", "LS0tLS1CRUdJT", "/registry/secrets/", u.temp} {
		u.Expect(strings.Contains(string(content), secret)).To(BeFalse(), secret)
	}

	// A start that did not use the snapshot would put a new file in its place.
	u.run(0, "run", feature)
	before, _ := file.Stat()
	after, _ := os.Stat(snapshot)
	u.Expect(os.SameFile(before, after)).To(BeTrue())
}

func TestTheOpenAPIDocumentsFollowTheCRDs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	session := u.up()
	config, err := clientcmd.BuildConfigFromFlags("", u.path("kubeconfig"))
	u.Expect(err).NotTo(HaveOccurred())
	server := apiextensions.NewForConfigOrDie(config)
	describes := func(path, name string) func() bool {
		return func() bool {
			document, _ := server.Discovery().RESTClient().Get().AbsPath(path).DoRaw(t.Context())
			return strings.Contains(string(document), name)
		}
	}
	u.Expect(describes("/openapi/v2", "io.k8s.api.apps.v1.Deployment")()).To(BeTrue())
	u.Expect(describes("/openapi/v3/apis/apps/v1", "io.k8s.api.apps.v1.Deployment")()).To(BeTrue())
	u.Expect(describes("/openapi/v3/apis/datasciencecluster.opendatahub.io/v2", "managementState")()).To(BeTrue())

	var crd apiextensionsv1.CustomResourceDefinition
	u.Expect(yaml.Unmarshal([]byte(widgetCRD), &crd)).To(Succeed())
	crds := server.ApiextensionsV1().CustomResourceDefinitions()
	u.Expect(crds.Create(t.Context(), &crd, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	// A document cannot be watched.
	u.Eventually(describes("/openapi/v3/apis/example.test/v1", "test.example.v1.Widget")).Should(BeTrue())
	u.Expect(describes("/openapi/v2", "test.example.v1.Widget")()).To(BeTrue())
	u.Expect(crds.Delete(t.Context(), crd.Name, metav1.DeleteOptions{})).To(Succeed())
	u.Eventually(describes("/openapi/v3", "example.test/v1")).Should(BeFalse())
	u.Expect(describes("/openapi/v2", "test.example.v1.Widget")()).To(BeFalse())
	u.finish(session.Terminate(), 0)
}

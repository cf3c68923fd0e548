package bundle_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/bundle"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/image/imagetest"
)

const manifests = `apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: op.v1.0.0}
spec:
  version: 1.0.0
  installModes: [{type: AllNamespaces, supported: true}]
  customresourcedefinitions: {owned: [{name: things.example.test}]}
  install:
    spec:
      permissions: [{serviceAccountName: op, rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]}]
      deployments:
      - name: op.main
        spec:
          selector: {matchLabels: {app: op}}
          template:
            spec:
              containers: [{name: manager, volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs}]}]
  webhookdefinitions:
  - {type: MutatingAdmissionWebhook, generateName: m.example.test, deploymentName: op.main, targetPort: 9443, webhookPath: /m}
  - {type: ConversionWebhook, deploymentName: op.main, webhookPath: /convert, conversionCRDs: [things.example.test]}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.test}}
`

func readFolder(t *testing.T, text string) (*bundle.Bundle, error) {
	folder := t.TempDir()
	g := NewWithT(t)
	g.Expect(os.Mkdir(filepath.Join(folder, "manifests"), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(folder, "manifests", "all.yaml"), []byte(text), 0o600)).To(Succeed())
	return bundle.Read(folder, t.TempDir())
}

// fieldOf returns, as JSON, a field of the object that has a kind and a name.
func fieldOf(b *bundle.Bundle, kindAndName, field string) string {
	path, _ := fieldpath.Parse(field)
	for _, obj := range b.Objects("home") {
		if obj.GetKind()+" "+obj.GetName() == kindAndName {
			return api.JSON(path.In(obj.Object))
		}
	}
	return "no such object"
}

func TestABundleBecomesWhatOLMWouldMake(t *testing.T) {
	g := NewWithT(t)
	b, err := readFolder(t, manifests)
	g.Expect(err).NotTo(HaveOccurred())
	const container = "spec.template.spec.containers[manager]."
	for _, row := range []struct{ object, field, want string }{
		{"Deployment op.main", container + "env[OPERATOR_CONDITION_NAME].value", `"op.v1.0.0"`},
		{"Deployment op.main", container + "volumeMounts[webhook-cert].mountPath", `"/tmp/k8s-webhook-server/serving-certs"`},
		{"Deployment op.main", container + "volumeMounts[cert]", "null"},
		{"Deployment op.main", "spec.template.spec.volumes[apiservice-cert].secret.secretName", `"op-main-service-cert"`},
		{"Deployment op.main", "spec.template.metadata.annotations[olm.targetNamespaces]", `""`},
		{"Service op-main-service", "spec.ports", `[{"name":"443","port":443,"targetPort":9443}]`},
		{"ServiceAccount op", "metadata.namespace", `"home"`},
		{"OperatorCondition op.v1.0.0", "spec.serviceAccounts", `["op"]`},
		{"ClusterRole op.v1.0.0-everywhere-0", "rules[0].resources", `["secrets"]`},
		{"MutatingWebhookConfiguration m.example.test-0", "webhooks[0].clientConfig.service.name", `"op-main-service"`},
		{"CustomResourceDefinition things.example.test", "spec.conversion.webhook.clientConfig.service.path", `"/convert"`},
	} {
		g.Expect(fieldOf(b, row.object, row.field)).To(Equal(row.want), "%s of %s", row.field, row.object)
	}
}

func TestABundleForItsOwnNamespaceReachesNoFurther(t *testing.T) {
	g := NewWithT(t)
	b, err := readFolder(t, strings.Replace(manifests, "AllNamespaces", "OwnNamespace", 1))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(fieldOf(b, "ClusterRole op.v1.0.0-everywhere-0", "rules")).To(Equal("no such object"))
	g.Expect(fieldOf(b, "MutatingWebhookConfiguration m.example.test-0", "webhooks[0].namespaceSelector")).To(ContainSubstring("home"))
}

func TestABadBundleIsRefusedWithItsLine(t *testing.T) {
	for _, row := range []struct{ old, replacement, want string }{
		{"supported: true", "supported: false", "all.yaml:6: odhsim installs a bundle for AllNamespaces or OwnNamespace"},
		{"owned: [{name: things", "owned: [{name: others", "all.yaml:7: the bundle owns the CRD others.example.test"},
		{"deploymentName: op.main", "deploymentName: absent", `all.yaml:19: the bundle has no deployment "absent"`},
		{"type: ConversionWebhook", "type: Other", `all.yaml:20: "Other" is no type of webhook`},
		{"kind: ClusterServiceVersion", "kind: Other", "holds 0 ClusterServiceVersions"},
	} {
		_, err := readFolder(t, strings.Replace(manifests, row.old, row.replacement, 1))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(row.want)))
	}
}

func TestABundleImageHasTheDigestOfItsManifest(t *testing.T) {
	g := NewWithT(t)
	built := imagetest.New(t, v1.Config{}, []imagetest.File{{Name: "manifests/all.yaml", Content: manifests}})
	archive := filepath.Join(t.TempDir(), "bundle.tar")
	g.Expect(tarball.WriteToFile(archive, name.MustParseReference("example.test/bundle:v1"), built)).To(Succeed())
	b, err := bundle.Read(archive, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	digest, _ := built.Digest()
	g.Expect([]string{b.Name, b.Version, b.Digest}).To(Equal([]string{"op.v1.0.0", "1.0.0", digest.String()}))
}

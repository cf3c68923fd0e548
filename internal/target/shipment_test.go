package target_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/target"
)

const shipped = `apiVersion: apps/v1
kind: Deployment
metadata: {name: op}
spec:
  template:
    spec:
      containers:
      - {name: proxy, image: example.test/proxy}
      - {name: manager, image: "example.test/op:v1", env: [{name: APPLICATIONS_NAMESPACE, value: other}]}
---
{apiVersion: v1, kind: Service, metadata: {name: hooks, namespace: ns}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c}, spec: {secretName: tls, dnsNames: [hooks.ns.svc]}}
`

// loadTarget reads a target file that has a kustomization of some manifests beside it.
func loadTarget(t *testing.T, text, manifests string) *target.File {
	g := NewWithT(t)
	folder := t.TempDir()
	files := map[string]string{
		"target.yaml":        "version: 1\nname: mine\n" + text,
		"kustomization.yaml": "resources: [all.yaml]",
		"all.yaml":           manifests,
	}
	for name, content := range files {
		g.Expect(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600)).To(Succeed())
	}
	file, err := target.Load(filepath.Join(folder, "target.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	return file
}

func TestAModuleGetsWhatThePlatformAndCertManagerWouldGiveIt(t *testing.T) {
	g := NewWithT(t)
	file := loadTarget(t, "replaces: [workbenches]\ninstall: [.]\nimages: [{name: example.test/op, binary: all.yaml}]", shipped)
	shipment, err := file.Shipment(api.RHOAI, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(shipment.Deployments).To(HaveLen(1))
	g.Expect(shipment.Deployments[0].GetNamespace()).To(Equal(api.RHOAI.ApplicationsNamespace))
	containers := target.Containers(shipment.Deployments[0])
	g.Expect(containers[0]).NotTo(HaveKey("env"))
	g.Expect(containers[1]["env"]).To(HaveLen(3))
	g.Expect(containers[1]["env"]).To(ContainElement(HaveKeyWithValue("value", api.RHOAI.ApplicationsNamespace)))
	g.Expect(shipment.Objects).To(HaveLen(2))
	g.Expect(shipment.Objects[1].GetAnnotations()).To(HaveKeyWithValue(api.ServingCertAnnotation, "tls"))

	_, err = file.ModuleCRD("Workbenches", shipment.CRDs)
	g.Expect(err).To(MatchError(ContainSubstring("target.yaml:3: none of the target's CRDs serves a cluster-scoped Workbenches")))
}

func TestATargetOfWhichNothingWouldRunIsRefused(t *testing.T) {
	file := loadTarget(t, "install: [.]\nimages: [{name: example.test/misspelt, binary: all.yaml}]", shipped)
	_, err := file.Shipment(api.ODH, t.TempDir())
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("they name [example.test/proxy, example.test/op:v1]")))
}

func TestAProgramTakesKubebuildersKustomizations(t *testing.T) {
	g := NewWithT(t)
	const role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r, namespace: system}}"
	file := loadTarget(t, "programs: [{name: op, command: all.yaml, namespace: ns, rbac: [.]}]", role)
	installation, err := file.Programs[0].Installation(api.ODH)
	g.Expect(err).NotTo(HaveOccurred())
	objects := installation.Objects("172.30.0.100", nil)
	last := objects[len(objects)-1]
	g.Expect(last.GetKind() + " " + last.GetNamespace() + "/" + last.GetName()).To(Equal("RoleBinding ns/op:r"))
}

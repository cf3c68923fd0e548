package launch_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/odhsim/odhsim/internal/release"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

const nodeDump = `
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: mine, uid: abc, resourceVersion: "7", labels: {team: a}}
  status:
    capacity: {cpu: "8", memory: 32Gi, pods: "110", nvidia.com/gpu: "4"}
    allocatable: {cpu: 7500m, memory: 30Gi, pods: "110", nvidia.com/gpu: "3"}
`

// servedBehindAService has two webhooks, a conversion and an aggregated API, none of which any pod answers.
const servedBehindAService = `
{apiVersion: v1, kind: Service, metadata: {name: addon}, spec: {selector: {app: addon}, ports: [{port: 443}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: addon, labels: {app: addon}}, spec: {containers: [{name: a, image: a}]}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.test}
spec: {group: metrics.example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: addon}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: addon}
webhooks:
- name: addon.example.test
  clientConfig: {service: {namespace: default, name: addon, path: /validate}}
  rules: [{apiGroups: [example.test], apiVersions: ["*"], resources: ["*"], operations: [CREATE]}]
  sideEffects: None
  admissionReviewVersions: [v1]
- name: elsewhere.example.test
  clientConfig: {url: "https://elsewhere.invalid/validate"}
  rules: [{apiGroups: [example.test], apiVersions: ["*"], resources: ["*"], operations: [DELETE]}]
  sideEffects: None
  admissionReviewVersions: [v1]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.test}
spec:
  group: example.test
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: addon}}}}
  versions:
  - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func awaitFields(t *testing.T, cluster *simulated.Cluster, query await.Query, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	fields := must(manifest.Value("want", want))
	err := await.Until(ctx, cluster.Client, query, await.One(func(obj *unstructured.Unstructured) error {
		if !api.Contains(obj.Object, fields) {
			return errors.New("it lacks " + want)
		}
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
}

func TestACluster(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	t.Setenv("KUBEBUILDER_ASSETS", "/nowhere")
	t.Setenv("TEST_ASSET_ETCD", "/nowhere")
	var warnings []string
	cluster, err := launch.Simulated(t.Context(), launch.Options{
		Flavour:       "rhoai",
		Fleet:         write(t, "nodes.yaml", nodeDump),
		Prerequisites: []string{"jobset"},
		Warn:          func(message string) { warnings = append(warnings, message) },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cluster.Stop() }()

	t.Run("knows its version", func(t *testing.T) {
		checkVersions(t, cluster, "4.21.0", "v1.34.0")
	})
	t.Run("has the nodes of a dump", func(t *testing.T) {
		awaitFields(t, cluster, await.Query{Kind: api.Node}, `{metadata: {name: mine, labels: {team: a}},
			status: {capacity: {nvidia.com/gpu: "4"}, allocatable: {nvidia.com/gpu: "3"}}}`)
	})
	t.Run("converts by webhook", func(t *testing.T) {
		converted := 0
		for _, published := range must(crdcheck.Published(release.Baseline(), api.RHOAI)) {
			var crd apiextensionsv1.CustomResourceDefinition
			err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(published), &crd)
			if err == nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter {
				converted++
			}
		}
		if converted != 3 {
			t.Errorf("%d CRDs have a webhook", converted)
		}
	})
	t.Run("has its flavour's defaults and its prerequisites", func(t *testing.T) {
		platform := must(manifest.Objects("f", []byte(`
{apiVersion: datasciencecluster.opendatahub.io/v2, kind: DataScienceCluster, metadata: {name: a},
  spec: {components: {trainer: {managementState: Managed}}}}
---
{apiVersion: dscinitialization.opendatahub.io/v2, kind: DSCInitialization, metadata: {name: a}, spec: {}}`)))
		if err := testbed.ApplyAll(t.Context(), cluster, platform); err != nil {
			t.Fatal(err)
		}
		awaitFields(t, cluster, await.Query{Kind: api.DataScienceCluster},
			`{spec: {components: {workbenches: {workbenchNamespace: rhods-notebooks}}},
			status: {phase: Ready, release: {name: OpenShift AI Self-Managed}}}`)
		awaitFields(t, cluster, await.Query{Kind: api.Deployment, Namespace: "redhat-ods-applications"}, `{status: {readyReplicas: 1}}`)
	})
	t.Run("answers for what is behind a Service", func(t *testing.T) {
		if err := testbed.ApplyAll(t.Context(), cluster, must(manifest.Objects("f", []byte(servedBehindAService)))); err != nil {
			t.Fatal(err)
		}
		awaitFields(t, cluster, await.Query{Kind: api.Kind("apiregistration.k8s.io/v1", "APIService"), Name: "v1.metrics.example.test"},
			`{status: {conditions: [{type: Available, status: "True"}]}}`)
		widget := api.Object(api.Kind("example.test/v1", "Widget"), "", "a")
		if err := cluster.Client.Create(t.Context(), widget); err != nil {
			t.Error(err)
		}
		// Only odhsim could show a certificate for a host that does not exist.
		if err := cluster.Client.Delete(t.Context(), widget); !strings.Contains(fmt.Sprint(err), "unknown authority") {
			t.Errorf("the webhook with a URL gave %v", err)
		}
	})
	t.Run("brings back what a session deleted, even if that is slow to go", func(t *testing.T) {
		held := api.Object(api.ConfigMap, "default", "held")
		held.SetFinalizers([]string{"example.test/hold"})
		if err := cluster.Client.Create(t.Context(), held); err != nil {
			t.Fatal(err)
		}
		session := must(cluster.NewSession(t.Context()))
		deletion := session.Do(t.Context(), testbed.Request{Verb: testbed.Delete, Object: held})
		if err := errors.Join(deletion.Err, session.Close(t.Context())); err != nil {
			t.Fatal(err)
		}
		if live := session.Read(t.Context(), held); live.Err != nil || live.Object.GetDeletionTimestamp() != nil {
			t.Errorf("got %+v", live)
		}
	})
	t.Run("gives the reference only the rights that it needs", func(t *testing.T) {
		operator := must(client.New(must(cluster.Plane.ServiceAccount(api.RHOAI.OperatorNamespace, "reference-odh")), client.Options{}))
		if err := operator.List(t.Context(), &corev1.PersistentVolumeList{}); !apierrors.IsForbidden(err) {
			t.Errorf("listing PersistentVolumes gave %v", err)
		}
	})
	t.Run("admits as OpenShift does", func(t *testing.T) { checkAdmission(t, cluster) })
	t.Run("cannot taint a lost DRA device, and says so", func(t *testing.T) {
		loseDRADevice(t, cluster, `{spec: {devices: [{name: gpu-0, taints: null}]}}`)
		if len(warnings) != 1 || !strings.Contains(warnings[0], "OpenShift 5.0") {
			t.Errorf("the warnings are %q", warnings)
		}
	})
	t.Run("turns away anyone without credentials", func(t *testing.T) {
		stranger := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
		for _, path := range []string{"version", "api/v1/secrets"} {
			response, err := stranger.Get(cluster.Config.Host + path)
			if err != nil {
				t.Fatal(err)
			}
			_ = response.Body.Close()
			if response.StatusCode != http.StatusUnauthorized {
				t.Errorf("/%s answers %s", path, response.Status)
			}
		}
	})
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

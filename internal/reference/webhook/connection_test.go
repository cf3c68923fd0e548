package webhook

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

// A reviewer lets the user read every Secret but the one called private.
type reviewer struct{ client.Client }

func (r reviewer) Create(ctx context.Context, obj client.Object, options ...client.CreateOption) error {
	review := obj.(*unstructured.Unstructured)
	if review.GetKind() != "SubjectAccessReview" {
		return r.Client.Create(ctx, obj, options...)
	}
	allowed := api.Text(review, "spec", "resourceAttributes", "name") != "private"
	return unstructured.SetNestedField(review.Object, allowed, "status", "allowed")
}

func clusterWithSecrets(t *testing.T, release string) enginetest.Cluster {
	t.Helper()
	secret := func(name, protocol, data string) client.Object {
		obj := enginetest.Object(api.Kind("v1", "Secret"), "ns", name, "data: "+data)
		obj.SetAnnotations(map[string]string{protocolAnnotation: protocol})
		return obj
	}
	cluster := enginetest.New(t,
		secret("private", "", "{}"),
		secret("odd", "ftp", "{}"),
		secret("empty", "uri", "{}"),
		secret("both", "uri", "{URI: YQ==, https-host: Yg==}"),
		secret("bucket", "s3", "{AWS_S3_BUCKET: YQ==}"),
	).Playing(release)
	cluster.Client = reviewer{cluster.Client}
	return cluster
}

func connected(workload api.Workload, connections, spec string) *unstructured.Unstructured {
	obj := enginetest.Object(workload.Kind, "ns", "work", "spec: "+spec)
	obj.SetAnnotations(map[string]string{api.ConnectionsAnnotation: connections})
	return obj
}

func TestConnectionsThatAreRefused(t *testing.T) {
	var many []string
	for i := range maxConnections + 1 {
		many = append(many, fmt.Sprintf("ns/s%d", i))
	}
	cases := []struct {
		release     string
		workload    api.Workload
		connections string
		code        int32
		ending      string
	}{
		{"3.4", api.Notebook, "ns/bucket,ns/private", 403, "permission to access the following connection secret(s): ns/private"},
		{"3.4", api.Notebook, "ns/private,ns/gone,other/bucket", 403, "outside the Notebook's namespace: ns/gone, other/bucket"},
		{"3.5", api.Notebook, "ns/private,ns/gone", 403, "lack permission to access them: ns/gone, ns/private"},
		{"3.5", api.Notebook, strings.Join(many, ","), 403, "too many connection secrets (max 32)"},
		{"3.5", api.Notebook, strings.Repeat("ns/bucket,", 410), 403, "exceeds 4096 bytes"},
		{"3.4", api.InferenceService, "empty", 500, "either 'https-host' or 'URI' data key"},
		{"3.4", api.InferenceService, "bucket", 500, "not found .spec.predictor.model in resource"},
		{"3.5", api.InferenceService, "odd", 403, `type "ftp"; supported types are s3, uri, oci`},
		{"3.5", api.LLMInferenceService, "bucket", 403, "does not have a path"},
	}
	for _, test := range cases {
		path := "/mutate-model-connection"
		if test.workload.Kind == api.Notebook.Kind {
			path = "/mutate-notebook-connections"
		}
		response := admit(t, clusterWithSecrets(t, test.release), path, nil, connected(test.workload, test.connections, "{}"))
		if response.Allowed || response.Result.Code != test.code || !strings.HasSuffix(response.Result.Message, test.ending) {
			t.Errorf("want %d ending in %q, got %s", test.code, test.ending, api.JSON(response))
		}
	}
}

func TestChangingAModelsConnection(t *testing.T) {
	const own = "{predictor: {model: {storageUri: own, storage: {path: own}}}}"
	cases := []struct {
		release                       string
		workload                      api.Workload
		previous, wanted, spec, after string
	}{
		{"3.4", api.InferenceService, "", "both", own, "{predictor: {model: {storageUri: b}}}"},
		{"3.4", api.InferenceService, "both", "both", own, own},
		{"3.4", api.InferenceService, "odd", "", own, own},
		{"3.4", api.InferenceService, "gone", "bucket", own, "{predictor: {model: {storageUri: null, storage: {key: bucket, path: own}}}}"},
		{"3.4", api.LLMInferenceService, "both", "", "{model: {uri: b, name: m}}", "{model: null}"},
		{"3.5", api.LLMInferenceService, "both", "", "{model: {uri: b, name: m}}", "{model: {uri: '', name: m}}"},
	}
	for _, test := range cases {
		old := connected(test.workload, test.previous, test.spec)
		model := connected(test.workload, test.wanted, test.spec)
		response := admit(t, clusterWithSecrets(t, test.release), "/mutate-model-connection", old, model)
		if !response.Allowed {
			t.Errorf("%+v: got %s", test, api.JSON(response))
		}
		expectFields(t, model, "spec: "+test.after)
	}
}

package steps

import (
	"context"
	"errors"
	"fmt"
	"maps"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/testbed"
)

// A mode says what a refusal means: a failure, unless the request is only tried.
type mode string

const (
	mustSucceed mode = ""
	mayFail     mode = "try to"
	dryRun      mode = "dry-run"
)

var requestSteps = []Step{
	{
		Phrase: "I[ (mode:try to|dry-run)] (verb:create|apply|patch|replace) {object}[ with[ (part:spec|status)] {content:yaml}]",
		Meaning: "Sends one write. Unknown fields are refused. Unless it is tried or a dry run, a refusal fails the step. " +
			"apply is server-side, patch is a merge patch, and replace puts the given top-level fields in place of those stored",
		Example: `I dry-run create the v1 DataScienceCluster with spec {components: {ray: {managementState: Managed}}}`,
		run:     writeObject,
	},
	{
		Phrase:  "I[ (mode:try to|dry-run)] apply {manifests:yaml}",
		Meaning: "Applies whole manifests, in order",
		Example: `I apply {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}`,
		run:     applyManifests,
	},
	{
		Phrase: applyFilePhrase,
		Meaning: "Applies a file, a folder or a kustomization, whose path starts at the feature's folder. " +
			"Each kind comes after those that it needs, missing namespaces are created, and variables are not filled in. " +
			"If it is tried, the first refusal ends it and is the response",
		Example: `I apply the file "manifests/platform.yaml"`,
		run:     applyFile,
	},
	{
		Phrase:  "I[ (mode:try to|dry-run)] delete {object}",
		Meaning: "Deletes, without waiting for the object to go",
		Example: `I delete the Deployment "kuberay-operator" in "$(applications)"`,
		run:     deleteObjects,
	},
	{
		Phrase:  "I read {object}",
		Meaning: "Reads an object once it exists; it is then the response",
		Example: `I read the v1alpha1 HardwareProfile "small"`,
		run:     readObject,
	},
	{
		Phrase:  "a {version} client (action:labels|rewrites) {object}",
		Meaning: "Adds a label, or writes back what it has read, through one version. Being refused is no failure",
		Example: `a v1 client labels the DataScienceCluster`,
		run:     olderClientWrites,
	},
}

// send makes a request, whose answer becomes the response. An error of the server is returned as it is, for symptoms to match.
func (w *World) send(ctx context.Context, m mode, request testbed.Request) error {
	// The last response is about to be replaced, so a refusal in it must have been judged by now.
	if err := w.Finish(); err != nil {
		return err
	}
	request.DryRun = m == dryRun
	kind := request.Object.GroupVersionKind()
	if err := w.startModuleFor(ctx, kind.Kind); err != nil {
		return err
	}
	createsSingleton := request.Verb == testbed.Create && api.UsualName(kind.GroupKind()) != ""
	if createsSingleton && w.HasPlatform {
		return testbed.Unavailable("it needs a cluster that has no platform yet")
	}
	if err := w.noteWrite(request); err != nil {
		return err
	}
	response := w.Do(ctx, request)
	w.response = &response
	w.unjudged = m != mustSucceed
	if response.Refused() && m != mustSucceed {
		return nil
	}
	if response.Err != nil {
		return w.skipIfUnserved(kind.Group, response.Err)
	}
	if kind == api.CRD && request.Verb != testbed.Delete && !request.DryRun {
		return w.awaitServed(ctx, response.Object)
	}
	return nil
}

// awaitServed waits until the next step can use a CRD that has just been written.
func (w *World) awaitServed(ctx context.Context, written *unstructured.Unstructured) error {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := api.Reshape(written, crd); err != nil {
		return fmt.Errorf("reading the CRD that was written: %w", err)
	}
	return install.CRDs(ctx, w.Client, w.Config, crd)
}

func writeObject(ctx context.Context, w *World, a args) error {
	content, err := a.mapping("content")
	if err != nil {
		return err
	}
	part := a.choice("part")
	if part != "" {
		content = fields{part: content}
	}
	verb := a.choice("verb")
	switch verb {
	case "patch":
		return w.forEachObject(ctx, a, a.mode(), func(query await.Query) error {
			return w.send(ctx, a.mode(), testbed.Request{Verb: testbed.Patch, Object: object(query, content), Status: part == "status"})
		})
	case "replace":
		return w.forEachObject(ctx, a, a.mode(), func(query await.Query) error {
			return w.replace(ctx, a.mode(), query, content)
		})
	}
	query, err := w.query(a)
	if err != nil {
		return err
	}
	return w.send(ctx, a.mode(), testbed.Request{Verb: testbed.Verb(verb), Object: object(query, content)})
}

// conflictsAllowed is how often an update is sent again because someone else wrote in between.
const conflictsAllowed = 50

// replace reads an object, puts the top-level fields of content in place of its own, and writes it back.
func (w *World) replace(ctx context.Context, m mode, query await.Query, content fields) error {
	backoff := retry.DefaultRetry
	backoff.Steps = conflictsAllowed
	return retry.RetryOnConflict(backoff, func() error {
		obj := object(query, fields{})
		if err := w.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
		maps.Copy(obj.Object, content)
		err := w.send(ctx, m, testbed.Request{Verb: testbed.Update, Object: obj, Status: content["status"] != nil})
		if w.response != nil && apierrors.IsConflict(w.response.Err) {
			// A conflict is not the answer that the scenario is to judge.
			w.unjudged = false
			return w.response.Err
		}
		return err
	})
}

func applyManifests(ctx context.Context, w *World, a args) error {
	documents, err := a.documents("manifests")
	if err != nil {
		return err
	}
	for _, document := range documents {
		content, _ := document.(fields)
		obj := &unstructured.Unstructured{Object: content}
		if obj.GetKind() == "" || obj.GetAPIVersion() == "" {
			return errors.New("a manifest needs an apiVersion and a kind")
		}
		err = w.applyManifest(ctx, a.mode(), obj)
		if err != nil {
			return err
		}
	}
	return nil
}

// applyManifest puts an object that needs a namespace and names none in the scenario's own.
func (w *World) applyManifest(ctx context.Context, m mode, obj *unstructured.Unstructured) error {
	// If the kind is unknown, the request says so.
	namespaced, _ := w.Client.IsObjectNamespaced(obj)
	if namespaced && obj.GetNamespace() == "" {
		obj.SetNamespace(w.Namespace)
	}
	err := w.send(ctx, m, testbed.Request{Verb: testbed.Apply, Object: obj})
	if err != nil {
		return fmt.Errorf("%s %q: %w", obj.GetKind(), obj.GetName(), err)
	}
	return nil
}

func deleteObjects(ctx context.Context, w *World, a args) error {
	return w.forEachObject(ctx, a, a.mode(), func(query await.Query) error {
		return w.send(ctx, a.mode(), testbed.Request{Verb: testbed.Delete, Object: object(query, fields{})})
	})
}

func readObject(ctx context.Context, w *World, a args) error {
	return w.forEachObject(ctx, a, mustSucceed, func(query await.Query) error {
		response := w.Read(ctx, object(query, fields{}))
		w.response = &response
		w.responseKind = query.Kind.Kind
		return response.Err
	})
}

func olderClientWrites(ctx context.Context, w *World, a args) error {
	err := w.forEachObject(ctx, a, mustSucceed, func(query await.Query) error {
		query.Kind.Version = a.raw("version")
		if a.choice("action") == "rewrites" {
			return w.replace(ctx, mayFail, query, nil)
		}
		label := fields{"metadata": fields{"labels": fields{"odhsim.io/touched": rand.String(5)}}}
		return w.send(ctx, mayFail, testbed.Request{Verb: testbed.Patch, Object: object(query, label)})
	})
	w.unjudged = false
	if err != nil {
		return err
	}
	// A webhook that forbids the write protects the object. Any other refusal is a failure.
	if apierrors.IsForbidden(w.response.Err) {
		return nil
	}
	return w.response.Err
}

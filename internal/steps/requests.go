package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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
	insist mode = ""
	try    mode = "try to"
	dryRun mode = "dry-run"
)

var requestSteps = []Step{
	{
		Phrase: "I[ (try to|dry-run)] (create|apply|patch|replace) {object}[ with[ (spec|status)] {yaml}]",
		Meaning: "Sends one write. Unknown fields are refused. Unless it is tried or a dry run, a refusal fails the step. " +
			"apply is server-side, patch is a merge patch, and replace puts the given top-level fields in place of those stored",
		Example: `I dry-run create the v1 DataScienceCluster with spec {components: {ray: {managementState: Managed}}}`,
		run:     write,
	},
	{
		Phrase:  "I[ (try to|dry-run)] apply {yaml}",
		Meaning: "Applies whole manifests, in order",
		Example: `I apply {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}`,
		run:     applyManifests,
	},
	{
		Phrase:  "I[ (try to|dry-run)] delete {object}",
		Meaning: "Deletes, without waiting for the object to go",
		Example: `I delete the Deployment "kuberay-operator" in "$(applications)"`,
		run: func(ctx context.Context, w *World, a args) error {
			return w.onEach(ctx, a, 1, mode(a.word(0)), func(query await.Query) error {
				return w.send(ctx, mode(a.word(0)), testbed.Request{Verb: testbed.Delete, Object: object(query, fields{})})
			})
		},
	},
	{
		Phrase:  "I read {object}",
		Meaning: "Reads an object once it exists; it is then the response",
		Example: `I read the v1alpha1 HardwareProfile "small"`,
		run: func(ctx context.Context, w *World, a args) error {
			return w.onEach(ctx, a, 0, insist, func(query await.Query) error {
				w.response = new(w.Read(ctx, object(query, fields{})))
				w.answeredAbout = query.Kind.Kind
				return w.response.Err
			})
		},
	},
	{
		Phrase:  "a {version} client (labels|rewrites) {object}",
		Meaning: "Adds a label, or writes back what it has read, through one version. Being refused is no failure",
		Example: `a v1 client labels the DataScienceCluster`,
		run:     olderClientWrites,
	},
}

func (w *World) send(ctx context.Context, m mode, request testbed.Request) error {
	if err := w.Finish(); err != nil {
		return err
	}
	request.DryRun = m == dryRun
	if kind := request.Object.GroupVersionKind().GroupKind(); w.HasPlatform && request.Verb == testbed.Create && api.UsualName(kind) != "" {
		return testbed.Unavailable("it needs a cluster that has no platform yet")
	}
	if err := w.noteWrite(request); err != nil {
		return err
	}
	response := w.Do(ctx, request)
	w.response, w.unjudged = &response, m != insist
	if response.Err != nil && (m == insist || !response.Refused()) {
		return w.excuseUnserved(request.Object.GroupVersionKind().Group, response.Err)
	}
	if response.Err == nil && request.Object.GroupVersionKind() == api.CRD && request.Verb != testbed.Delete && !request.DryRun {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		return cmp.Or(api.Reshape(response.Object, crd), install.CRDs(ctx, w.Client, w.Config, crd))
	}
	return nil
}

// onEach acts on each object that the {object} argument selects. An action that must succeed waits for there to be one.
func (w *World) onEach(ctx context.Context, a args, i int, m mode, act func(await.Query) error) error {
	query, err := w.query(a, i)
	if err != nil {
		return err
	}
	if m != insist && query.Name != "" {
		return act(query)
	}
	objects, err := w.present(ctx, query)
	for _, obj := range objects {
		if actErr := act(await.For(&obj)); query.Name != "" || !apierrors.IsNotFound(actErr) {
			err = errors.Join(err, actErr)
		}
	}
	return err
}

func write(ctx context.Context, w *World, a args) error {
	m, verb, part := mode(a.word(0)), a.word(1), a.word(3)
	content, err := a.mapping(4)
	if err != nil {
		return err
	}
	if part != "" {
		content = fields{part: content}
	}
	switch verb {
	case "patch":
		return w.onEach(ctx, a, 2, m, func(query await.Query) error {
			return w.send(ctx, m, testbed.Request{Verb: testbed.Patch, Object: object(query, content), Status: part == "status"})
		})
	case "replace":
		return w.onEach(ctx, a, 2, m, func(query await.Query) error { return w.replace(ctx, m, query, content) })
	}
	query, err := w.query(a, 2)
	if err != nil {
		return err
	}
	return w.send(ctx, m, testbed.Request{Verb: testbed.Verb(verb), Object: object(query, content)})
}

// replace reads, modifies and writes, again if someone else wrote in between.
func (w *World) replace(ctx context.Context, m mode, query await.Query, content fields) error {
	var outcome error
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	err := retry.RetryOnConflict(backoff, func() error {
		obj := object(query, fields{})
		if err := w.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
		for key, value := range content {
			obj.Object[key] = value
		}
		outcome = w.send(ctx, m, testbed.Request{Verb: testbed.Update, Object: obj, Status: content["status"] != nil})
		if w.response != nil && apierrors.IsConflict(w.response.Err) {
			w.unjudged = false
			return w.response.Err
		}
		return nil
	})
	return cmp.Or(err, outcome)
}

func applyManifests(ctx context.Context, w *World, a args) error {
	documents, err := a.documents(1)
	for _, document := range documents {
		content, _ := document.(fields)
		obj := &unstructured.Unstructured{Object: content}
		if obj.GetKind() == "" || obj.GetAPIVersion() == "" {
			return errors.New("a manifest needs an apiVersion and a kind")
		}
		if namespaced, _ := w.Client.IsObjectNamespaced(obj); namespaced && obj.GetNamespace() == "" {
			obj.SetNamespace(w.Namespace)
		}
		if err := w.send(ctx, mode(a.word(0)), testbed.Request{Verb: testbed.Apply, Object: obj}); err != nil {
			return fmt.Errorf("%s %q: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	return err
}

func olderClientWrites(ctx context.Context, w *World, a args) error {
	err := w.onEach(ctx, a, 2, insist, func(query await.Query) error {
		query.Kind.Version = a.word(0)
		if a.word(1) == "rewrites" {
			return w.replace(ctx, try, query, nil)
		}
		label := fields{"metadata": fields{"labels": fields{"odhsim.io/touched": rand.String(5)}}}
		return w.send(ctx, try, testbed.Request{Verb: testbed.Patch, Object: object(query, label)})
	})
	// Only a webhook's considered "no" is as good as a harmless write.
	if w.unjudged = false; err == nil && w.response.Err != nil && !apierrors.IsForbidden(w.response.Err) {
		return w.response.Err
	}
	return err
}

package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	imagePullSecrets   = "imagePullSecrets"
	serviceAccountName = "serviceAccountName"
)

// An InferenceService finds its model by one of the first two fields, and an LLMInferenceService by the third.
var (
	storagePath    = []string{"spec", "predictor", "model", "storage"}
	storageURIPath = []string{"spec", "predictor", "model", "storageUri"}
	modelURIPath   = []string{"spec", "model", "uri"}
)

func hasName(name string) func(item any) bool {
	return func(item any) bool {
		fields, _ := item.(engine.Fields)
		return fields["name"] == name
	}
}

func (e *workloadEdit) addPullSecret(name string) {
	path := e.workload.Path(imagePullSecrets)
	secrets, _ := e.field(path...).([]any)
	if !slices.ContainsFunc(secrets, hasName(name)) {
		e.set(append(secrets, engine.Fields{"name": name}), path...)
	}
}

func (e *workloadEdit) removePullSecret(name string) {
	path := e.workload.Path(imagePullSecrets)
	secrets, present := e.field(path...).([]any)
	if present {
		e.set(slices.DeleteFunc(secrets, hasName(name)), path...)
		e.dropIfEmpty(path...)
	}
}

// connectURI copies the model's address from the Secret.
func (e *workloadEdit) connectURI(c connection) error {
	uri, found := c.secret.Data["https-host"]
	if !found {
		uri, found = c.secret.Data["URI"]
	}
	const noKey = "secret does not contain either 'https-host' or 'URI' data key"
	const phase = "failed to inject host to .spec.predictor.model.storageUri"
	switch {
	case !found && e.byModelController():
		return errors.New("failed to get URI value: connection does not contain 'https-host' or 'URI' data key")
	case !found && e.is(api.LLMInferenceService):
		return fmt.Errorf("failed to get URI value from secret %s: %s", c.name, noKey)
	case !found:
		return fmt.Errorf("%s: failed to get URI value: %s", phase, noKey)
	case e.is(api.LLMInferenceService):
		if err := e.setModelURI(string(uri)); err != nil {
			return fmt.Errorf("invalid URI %q from secret %s: %w", uri, c.name, err)
		}
	case len(uri) == 0 && !e.byModelController():
		return fmt.Errorf("%s: no connection type URI value found for secret %s", phase, c.name)
	default:
		e.set(string(uri), storageURIPath...)
	}
	return nil
}

// setModelURI ignores an empty address. The model controller parses an address, and so refuses some and escapes others.
func (e *workloadEdit) setModelURI(uri string) error {
	if uri == "" {
		return nil
	}
	if e.byModelController() {
		parsed, err := url.Parse(uri)
		if err != nil {
			return err
		}
		uri = parsed.String()
	}
	e.set(uri, modelURIPath...)
	return nil
}

// clearModelURI does so whoever wrote the address. The platform's operator removes the model's other fields with it.
func (e *workloadEdit) clearModelURI() {
	if e.field(modelURIPath...) == nil {
		return
	}
	if e.byModelController() {
		e.set("", modelURIPath...)
		return
	}
	e.remove("spec", "model")
}

// connectBucket points the workload at a bucket, and runs it as an account that holds the Secret unless it has one of its own.
func (e *workloadEdit) connectBucket(ctx context.Context, c connection) error {
	if err := e.createAccount(ctx, c); err != nil {
		return fmt.Errorf("failed to create ServiceAccount: %w", err)
	}
	accountPath := e.workload.Path(serviceAccountName)
	if api.Text(e.obj, accountPath...) == "" {
		e.set(c.accountName(), accountPath...)
	}
	if e.is(api.InferenceService) {
		return e.setStorage(c)
	}
	uri, err := e.bucketURI(c)
	if err != nil {
		return fmt.Errorf("failed to build S3 URI: %w", err)
	}
	if err := e.setModelURI(uri); err != nil {
		return fmt.Errorf("invalid S3 URI %q: %w", uri, err)
	}
	return nil
}

func (e *workloadEdit) createAccount(ctx context.Context, c connection) error {
	if e.request.DryRun != nil && *e.request.DryRun {
		return nil
	}
	fields := engine.Fields{"secrets": []corev1.ObjectReference{{Name: c.name}}}
	account := engine.Object(api.Kind("v1", "ServiceAccount"), e.request.Namespace, c.accountName(), fields)
	return client.IgnoreAlreadyExists(e.Client.Create(ctx, account))
}

// setStorage takes the path from the workload's own field, else from its annotation, else from what it had before.
func (e *workloadEdit) setStorage(c connection) error {
	if e.field(e.workload.Path("model")...) == nil && !e.byModelController() {
		return errors.New("failed to inject S3 .spec.predictor.model.storage: not found .spec.predictor.model in resource")
	}
	e.set(c.name, slices.Concat(storagePath, []string{"key"})...)
	pathField := slices.Concat(storagePath, []string{"path"})
	path := cmp.Or(api.Text(e.obj, pathField...), c.path, api.Text(e.old, pathField...))
	if path != "" {
		e.set(path, pathField...)
	}
	return nil
}

func (e *workloadEdit) bucketURI(c connection) (string, error) {
	bucket, found := c.secret.Data["AWS_S3_BUCKET"]
	switch {
	case !found && e.byModelController():
		return "", errors.New("connection does not contain 'AWS_S3_BUCKET' data key")
	case !found:
		return "", errors.New("secret does not contain 'AWS_S3_BUCKET' data key")
	case len(bucket) == 0 && e.byModelController():
		return "", errors.New("connection 'AWS_S3_BUCKET' data key is empty")
	case len(bucket) == 0:
		return "", errors.New("secret 'AWS_S3_BUCKET' data key is empty, cannot use it for s3:// to get model")
	case c.path == "" && e.byModelController():
		return "", errors.New("connection info does not have a path")
	case c.path == "":
		return "", errors.New("connection info does not have path")
	}
	return fmt.Sprintf("s3://%s/%s", bucket, c.path), nil
}

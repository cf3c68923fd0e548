package webhook

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	pathAnnotation     = "opendatahub.io/connection-path"
	protocolAnnotation = "opendatahub.io/connection-type-protocol"
	// typeAnnotation is the older way for a Secret to give its protocol.
	typeAnnotation = "opendatahub.io/connection-type-ref"
)

// A protocol is the way that a model is fetched.
type protocol string

const (
	uriProtocol protocol = "uri"
	s3Protocol  protocol = "s3"
	ociProtocol protocol = "oci"
)

// protocols gives the meaning of each value that each annotation of a Secret can have.
var protocols = map[string]map[string]protocol{
	protocolAnnotation: {"uri": uriProtocol, "s3": s3Protocol, "oci": ociProtocol},
	typeAnnotation:     {"uri-v1": uriProtocol, "s3": s3Protocol, "oci-v1": ociProtocol},
}

// A connection is the Secret that a served model names. Its name is empty if the model names none.
type connection struct {
	name string
	// path is the model's place in a bucket.
	path string
	// secret is nil if there is no such Secret.
	secret *corev1.Secret
	// declaredType is as the Secret gives it, and protocol is empty unless that is valid.
	declaredType string
	protocol     protocol
}

func (c connection) accountName() string { return c.name + "-sa" }

// findSecret looks in the workload's namespace, and returns nil if the Secret is not there.
func (e *workloadEdit) findSecret(ctx context.Context, name string) (*corev1.Secret, error) {
	found, err := engine.Find(ctx, e.Client, api.Kind("v1", "Secret"), e.request.Namespace, name)
	if found == nil {
		return nil, err
	}
	secret := &corev1.Secret{}
	return secret, api.Reshape(found.Object, secret)
}

func (e *workloadEdit) connectionOf(ctx context.Context, model *unstructured.Unstructured) (connection, error) {
	annotations := model.GetAnnotations()
	c := connection{name: annotations[api.ConnectionsAnnotation], path: annotations[pathAnnotation]}
	if c.name == "" {
		return connection{}, nil
	}
	var err error
	c.secret, err = e.findSecret(ctx, c.name)
	if c.secret == nil {
		return c, err
	}
	annotation := protocolAnnotation
	if c.secret.Annotations[annotation] == "" {
		annotation = typeAnnotation
	}
	c.declaredType = c.secret.Annotations[annotation]
	c.protocol = protocols[annotation][c.declaredType]
	return c, err
}

// connectModel tells an InferenceService or an LLMInferenceService where its model is. It acts only when the connection
// changes, so a later edit of the Secret does not reach the workload.
func (e *workloadEdit) connectModel(ctx context.Context) error {
	wanted, err := e.wantedConnection(ctx)
	if err != nil {
		return err
	}
	previous, err := e.connectionOf(ctx, e.old)
	if err != nil {
		return fmt.Errorf("failed to get old secret metadata: %w", err)
	}
	moved := wanted.protocol == s3Protocol && wanted.path != previous.path
	if wanted.name == previous.name && !moved {
		return nil
	}
	if previous.name != "" {
		e.disconnect(previous)
	}
	switch wanted.protocol {
	case ociProtocol:
		e.addPullSecret(wanted.name)
	case uriProtocol:
		return e.connectURI(wanted)
	case s3Protocol:
		return e.connectBucket(ctx, wanted)
	}
	return nil
}

// wantedConnection returns the connection that the workload names. The platform's operator takes a Secret of no known
// type for no connection, while the model controller refuses it.
func (e *workloadEdit) wantedConnection(ctx context.Context) (connection, error) {
	c, err := e.connectionOf(ctx, e.obj)
	if e.byModelController() {
		return c, e.modelControllerObjection(c, err)
	}
	switch {
	case err != nil:
		return c, fmt.Errorf("failed to validate secret: %w", err)
	case c.name != "" && c.secret == nil:
		const format = "Secret '%s' referenced in annotation '%s' not found in namespace '%s'"
		return c, reject(http.StatusForbidden, format, c.name, api.ConnectionsAnnotation, e.request.Namespace)
	case c.protocol == "":
		return connection{}, nil
	}
	return c, nil
}

func (e *workloadEdit) modelControllerObjection(c connection, lookupErr error) error {
	const named = "connection %q referenced by annotation %q"
	switch {
	case lookupErr != nil:
		return fmt.Errorf("failed to validate connection: %w", lookupErr)
	case c.name == "":
		return nil
	case c.secret == nil:
		return fmt.Errorf(named+" not found in namespace %q", c.name, api.ConnectionsAnnotation, e.request.Namespace)
	case c.declaredType == "":
		return fmt.Errorf(named+" must have a %q annotation on the Secret", c.name, api.ConnectionsAnnotation, protocolAnnotation)
	case c.protocol == "":
		return fmt.Errorf("connection %q has unsupported connection type %q; supported types are s3, uri, oci", c.name, c.declaredType)
	}
	return nil
}

// disconnect takes out what a connection gave. If its Secret is gone or has no type, that may have been anything.
func (e *workloadEdit) disconnect(c connection) {
	// Here either annotation may have the other's spelling.
	known := cmp.Or(protocols[protocolAnnotation][c.declaredType], protocols[typeAnnotation][c.declaredType])
	mayBe := func(p protocol) bool { return c.declaredType == "" || known == p }
	if mayBe(ociProtocol) {
		e.removePullSecret(c.name)
	}
	if mayBe(s3Protocol) && e.field(e.workload.Path(serviceAccountName)...) == c.accountName() {
		e.remove(e.workload.Path(serviceAccountName)...)
	}
	if e.is(api.LLMInferenceService) {
		e.clearModelURI()
		return
	}
	if mayBe(uriProtocol) {
		e.remove(storageURIPath...)
	}
	if mayBe(s3Protocol) {
		e.remove(storagePath...)
	}
}

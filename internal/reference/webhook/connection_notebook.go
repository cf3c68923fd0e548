package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// Only the workbenches operator has these limits.
const (
	maxConnectionsBytes = 4096
	maxConnections      = 32
)

// connectNotebook gives a notebook's first container the Secrets that the notebook names, as environment variables.
// It acts on the changes to that list, so it does not put back an entry that the user has removed.
func (e *workloadEdit) connectNotebook(ctx context.Context) error {
	wanted, err := e.connectionsOf(e.obj)
	if err != nil {
		return reject(http.StatusForbidden, "failed to parse connections annotation: %v", err)
	}
	if err := e.checkConnections(ctx, wanted); err != nil {
		return err
	}
	previous, err := e.connectionsOf(e.old)
	if err != nil {
		const phases = "failed to get notebook secret references: failed to get old secret references: " +
			"failed to parse old secret references"
		return fmt.Errorf("%s: %w", phases, err)
	}
	if len(wanted) == 0 && len(previous) == 0 {
		return nil
	}
	containers := e.containers()
	if len(containers) == 0 {
		return errors.New("no containers found in notebook")
	}
	sources, _ := containers[0]["envFrom"].([]any)
	for _, secret := range wanted {
		if !slices.Contains(previous, secret) {
			sources = append(sources, engine.Fields{"secretRef": engine.Fields{"name": secret.Name}})
		}
	}
	for _, secret := range previous {
		if !slices.Contains(wanted, secret) {
			sources = withoutFirstSource(sources, secret.Name)
		}
	}
	if sources != nil {
		containers[0]["envFrom"] = sources
	}
	return nil
}

func withoutFirstSource(sources []any, secret string) []any {
	for i, source := range sources {
		fields, _ := source.(engine.Fields)
		name, _, _ := unstructured.NestedString(fields, "secretRef", "name")
		if name == secret {
			return slices.Delete(sources, i, i+1)
		}
	}
	return sources
}

// connectionsOf reads a notebook's list of Secrets, which is written as namespace/name with commas between.
func (e *workloadEdit) connectionsOf(notebook *unstructured.Unstructured) ([]client.ObjectKey, error) {
	text := notebook.GetAnnotations()[api.ConnectionsAnnotation]
	if e.byWorkbenches() && len(text) > maxConnectionsBytes && strings.TrimSpace(text) != "" {
		return nil, fmt.Errorf("connections annotation exceeds %d bytes", maxConnectionsBytes)
	}
	var secrets []client.ObjectKey
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		secret, err := parseSecretReference(item)
		if err != nil {
			return nil, err
		}
		if e.byWorkbenches() && slices.Contains(secrets, secret) {
			continue
		}
		if e.byWorkbenches() && len(secrets) == maxConnections {
			return nil, fmt.Errorf("too many connection secrets (max %d)", maxConnections)
		}
		secrets = append(secrets, secret)
	}
	return secrets, nil
}

func parseSecretReference(text string) (client.ObjectKey, error) {
	if strings.Count(text, "/") != 1 {
		return client.ObjectKey{}, fmt.Errorf("invalid secret reference format '%s' - expected 'namespace/name'", text)
	}
	namespace, name, _ := strings.Cut(text, "/")
	secret := client.ObjectKey{Namespace: strings.TrimSpace(namespace), Name: strings.TrimSpace(name)}
	if secret.Namespace == "" || secret.Name == "" {
		return secret, fmt.Errorf("invalid secret reference '%s' - namespace and name cannot be empty", text)
	}
	return secret, nil
}

// checkConnections refuses Secrets that are not in the notebook's namespace, or that the user may not read.
func (e *workloadEdit) checkConnections(ctx context.Context, secrets []client.ObjectKey) error {
	var missing, forbidden []string
	for _, secret := range secrets {
		exists, err := e.existsBesideWorkload(ctx, secret)
		if err != nil {
			return fmt.Errorf("failed to check if secret exists: %w", err)
		}
		if !exists {
			missing = append(missing, secret.String())
		}
		allowed, err := e.userMayRead(ctx, secret)
		if err != nil {
			return fmt.Errorf("failed to create SubjectAccessReview: %w", err)
		}
		if !allowed {
			forbidden = append(forbidden, secret.String())
		}
	}
	deny := func(reason string, names []string) error {
		return reject(http.StatusForbidden, "%s: %s", reason, strings.Join(names, ", "))
	}
	switch {
	case len(missing) == 0 && len(forbidden) == 0:
		return nil
	case e.byWorkbenches():
		const reason = "the following connection secret(s) are invalid — they may not exist, may be outside the Notebook's namespace, " +
			"or you may lack permission to access them"
		return deny(reason, slices.Concat(missing, forbidden))
	case len(missing) > 0:
		return deny("some of the connection secret(s) do not exist or are outside the Notebook's namespace", missing)
	default:
		return deny("user does not have permission to access the following connection secret(s)", forbidden)
	}
}

func (e *workloadEdit) existsBesideWorkload(ctx context.Context, secret client.ObjectKey) (bool, error) {
	if secret.Namespace != e.request.Namespace {
		return false, nil
	}
	found, err := e.findSecret(ctx, secret.Name)
	return found != nil, err
}

func (e *workloadEdit) userMayRead(ctx context.Context, secret client.ObjectKey) (bool, error) {
	question := authorizationv1.SubjectAccessReviewSpec{
		User:   e.request.UserInfo.Username,
		Groups: e.request.UserInfo.Groups,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "get", Version: "v1", Resource: "secrets", Namespace: secret.Namespace, Name: secret.Name,
		},
	}
	review := engine.Object(authorizationv1.SchemeGroupVersion.WithKind("SubjectAccessReview"), "", "", engine.Fields{"spec": question})
	if err := e.Client.Create(ctx, review); err != nil {
		return false, err
	}
	allowed, _, err := unstructured.NestedBool(review.Object, "status", "allowed")
	return allowed, err
}

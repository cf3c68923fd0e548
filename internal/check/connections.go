package check

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

var connectionsPath = annotationPath(api.ConnectionsAnnotation)

// supplyConnections applies the Secrets that a workload names, and takes out the connections whose Secrets it cannot apply.
func (c *checker) supplyConnections(ctx context.Context, e *entry) error {
	var applicable []manifest.Object
	absent := setConnectionsAside(e.source, e.sent, func(name string) bool {
		secret, found := c.tree.present.find(secretKind, e.source.GetNamespace(), name)
		if c.dryRunsOnly {
			// An existing cluster answers for the Secrets that the input does not bring.
			return !found
		}
		// A Secret with no keys is filled in on the cluster.
		if !found || len(secretKeys(secret)) == 0 {
			return false
		}
		applicable = append(applicable, secret)
		return true
	})
	for _, name := range absent {
		c.explainAbsentSecret(e, name)
	}
	for _, secret := range applicable {
		err := c.applySupport(ctx, secret, e.sent.GetNamespace())
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) explainAbsentSecret(e *entry, name string) {
	namespace := e.source.GetNamespace()
	switch {
	case c.tree.mayHold(secretKind, namespace, name) || c.generatesSecret(namespace, name):
		e.note(reports.TopicNotChecked, connectionsPath, "the type and the keys of the connection %q are not checked", name)
	case c.tree.deletes(secretKind, namespace, name):
		// Secrets often move out of a repository, and stay on the cluster.
		e.warn(topicDeleted, connectionsPath, "it still names the Secret %q, which this change deletes", name)
		e.suggest("Keep the Secret, or see that something else creates it.")
	default:
		e.warn(topicMissing, connectionsPath, "the Secret %q is not in the input: the workload is refused unless the cluster has it", name)
	}
}

// secretMakers gives, for each kind that an operator turns into a Secret, the field that names the Secret if its own name does not.
var secretMakers = map[schema.GroupKind][]string{
	{Group: "external-secrets.io", Kind: "ExternalSecret"}:      {"spec", "target", "name"},
	{Group: "bitnami.com", Kind: "SealedSecret"}:                {"spec", "template", "metadata", "name"},
	{Group: "secrets.hashicorp.com", Kind: "VaultStaticSecret"}: {"spec", "destination", "name"},
}

func (c *checker) generatesSecret(namespace, name string) bool {
	for kind, namePath := range secretMakers {
		for _, maker := range c.tree.anywhere(kind) {
			sameNamespace := namespace == anyNamespace || cmp.Or(maker.GetNamespace(), namespace) == namespace
			if sameNamespace && cmp.Or(api.Text(maker.Unstructured, namePath...), maker.GetName()) == name {
				return true
			}
		}
	}
	return false
}

// setConnectionsAside takes out of obj the connections whose Secrets will not be on the cluster, and returns their names.
// Those that are wrong on any cluster stay.
func setConnectionsAside(source manifest.Object, obj *unstructured.Unstructured, onCluster func(secret string) bool) []string {
	annotations := obj.GetAnnotations()
	written := annotations[api.ConnectionsAnnotation]
	if written == "" || !isWorkload(source) {
		return nil
	}
	isNotebook := kindOf(source) == api.Notebook.Kind.GroupKind()
	references := []string{written}
	if isNotebook {
		references = strings.Split(written, ",")
	}
	var kept, setAside []string
	for _, reference := range references {
		name := secretNamedBy(source, reference)
		switch {
		case name == "":
			kept = append(kept, reference)
		case !onCluster(name):
			setAside = append(setAside, name)
		case isNotebook:
			// A manifest with no namespace is meant for the one that its connections name, and is tried in another.
			kept = append(kept, obj.GetNamespace()+"/"+name)
		default:
			kept = append(kept, name)
		}
	}
	annotations[api.ConnectionsAnnotation] = strings.Join(kept, ",")
	obj.SetAnnotations(annotations)
	isLLM := kindOf(source) == api.LLMInferenceService.Kind.GroupKind()
	if isLLM && len(setAside) > 0 && api.Text(obj, "spec", "model", "uri") == "" {
		// The schema requires an address, which the connection may supply.
		_ = unstructured.SetNestedField(obj.Object, "hf://connection", "spec", "model", "uri")
	}
	return setAside
}

// secretNamedBy returns "" if a reference cannot be to a Secret in the workload's namespace.
// A Notebook writes namespace/name, and a served model the name alone.
func secretNamedBy(workload manifest.Object, reference string) string {
	name := reference
	if kindOf(workload) == api.Notebook.Kind.GroupKind() {
		namespace, rest, _ := strings.Cut(reference, "/")
		namespace = strings.TrimSpace(namespace)
		elsewhere := workload.GetNamespace() != "" && namespace != workload.GetNamespace()
		if namespace == "" || elsewhere {
			return ""
		}
		name = strings.TrimSpace(rest)
	}
	if strings.Contains(name, "/") {
		return ""
	}
	return name
}

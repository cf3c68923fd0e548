package check

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
)

var connectionsPath = fieldpath.Path(nil).Child("metadata").Child("annotations").Child(api.ConnectionsAnnotation)

// noteConnections says which of a workload's Secrets are taken on trust.
func (c *checker) noteConnections(e *entry) {
	for _, name := range c.setConnectionsAside(e.source, e.sent) {
		if c.inputHasSecret(name) {
			e.note("connection", connectionsPath, "the contents of the Secret %q are not checked", name)
			continue
		}
		e.note("connection", connectionsPath, "the Secret %q is not in the input: the workload is refused unless the cluster has it", name)
	}
}

// setConnectionsAside takes out of obj the connections that would be refused only because no Secret is applied, and returns
// their names. Those that are wrong on any cluster stay, and so do those that an existing cluster can answer for.
func (c *checker) setConnectionsAside(source manifest.Object, obj *unstructured.Unstructured) []string {
	annotations := obj.GetAnnotations()
	written := annotations[api.ConnectionsAnnotation]
	if written == "" || !isWorkload(source) {
		return nil
	}
	references := []string{written}
	if kindOf(source) == api.Notebook.Kind.GroupKind() {
		references = strings.Split(written, ",")
	}
	var kept, setAside []string
	for _, reference := range references {
		name := secretNamedBy(source, reference)
		if name == "" || c.dryRunsOnly && !c.inputHasSecret(name) {
			kept = append(kept, reference)
		} else {
			setAside = append(setAside, name)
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

func (c *checker) inputHasSecret(name string) bool {
	return slices.ContainsFunc(c.input.Objects, func(obj manifest.Object) bool {
		return obj.GetKind() == "Secret" && obj.GetName() == name
	})
}

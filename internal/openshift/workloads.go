package openshift

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/release"
)

type jsonSchema = apiextensionsv1.JSONSchemaProps

// A workloadVersion is one version of a workload, as one release serves it.
type workloadVersion struct {
	release string
	kind    schema.GroupVersionKind
}

// closedSchema assembles a workload's schema: what was generated from internal/api/workloads, with the marks filled in
// and the release's edits made.
func (v workloadVersion) closedSchema() (*jsonSchema, error) {
	r, err := release.Named(v.release)
	if err != nil {
		return nil, err
	}
	workload, isWorkload := api.WorkloadOf(v.kind.GroupKind())
	if !isWorkload {
		return nil, fmt.Errorf("%s is not a workload", v.kind.GroupKind())
	}
	pieces := cutPieces(podWith(r.APIs[workload.Plural+"."+v.kind.Group].PodFields))
	root := readGenerated(v.kind.Group, workload.Plural)
	release.WalkSchema(root, func(_ string, field *jsonSchema) { fillMark(field, pieces) })
	return root, r.EditWorkloadSchema(v.kind, root)
}

// readGenerated panics, since the file is part of the binary.
func readGenerated(group, plural string) *jsonSchema {
	file := fmt.Sprintf("workloads/%s_%s.yaml", group, plural)
	data, err := fixtures.Files.ReadFile(file)
	if err != nil {
		panic(err)
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	err = yaml.Unmarshal(data, crd)
	if err != nil {
		panic(fmt.Errorf("reading %s: %w", file, err))
	}
	return crd.Spec.Versions[0].Schema.OpenAPIV3Schema
}

// fillMark replaces a mark, if the schema has one, with the fields of its piece.
func fillMark(schema *jsonSchema, pieces map[string]*jsonSchema) {
	for mark, piece := range pieces {
		_, marked := schema.Properties[mark]
		if marked {
			delete(schema.Properties, mark)
			maps.Copy(schema.Properties, piece.DeepCopy().Properties)
			schema.Required = append(schema.Required, piece.Required...)
		}
	}
}

// laterFields are those that Kubernetes has added to a pod since the baseline's CRDs were generated, by their parent.
// Items of a list have no parent's name, and neither has the pod itself.
var laterFields = map[string][]string{
	"": {
		"hostnameOverride", "evictionResponders", "schedulingGroup", "restartPolicyRules", "bindMountOptions", "podCertificate", "user",
	},
	"valueFrom":           {"fileKeyRef"},
	"httpGet":             {"protocol"},
	"grpc":                {"mode"},
	"emptyDir":            {"mode"},
	"configMap":           {"defaultUser"},
	"secret":              {"defaultUser"},
	"downwardAPI":         {"defaultUser"},
	"projected":           {"defaultUser"},
	"clusterTrustBundle":  {"user"},
	"serviceAccountToken": {"user"},
}

var newestPod = sync.OnceValue(func() jsonSchema { return readGenerated("pieces.odhsim.io", "pods").Properties["spec"] })

// podWith returns the schema of a pod's spec as the baseline's controllers know it, with some of the later fields.
func podWith(kept []string) *jsonSchema {
	newest := newestPod()
	pod := newest.DeepCopy()
	release.WalkSchema(pod, func(field string, schema *jsonSchema) {
		for _, later := range laterFields[field] {
			if !slices.Contains(kept, later) {
				delete(schema.Properties, later)
			}
		}
	})
	return pod
}

// cutPieces returns the schema that each mark of package pieces stands for. Upstream edits each one in its own way.
func cutPieces(pod *jsonSchema) map[string]*jsonSchema {
	notebook := pod.DeepCopy()
	edit(notebook, "containers", func(list *jsonSchema) {
		list.MinItems = new(int64(1))
		list.Items.Schema.Required = []string{"name", "image"}
	})

	// KServe takes whatever a pod leaves out from a runtime or a preset.
	llm := pod.DeepCopy()
	llm.Required = nil

	worker := llm.DeepCopy()
	plainLists := []string{
		"containers", "initContainers", "ephemeralContainers", "volumes",
		"hostAliases", "imagePullSecrets", "readinessGates", "tolerations",
	}
	for _, name := range plainLists {
		edit(worker, name, func(list *jsonSchema) {
			list.XListType = nil
			list.XListMapKeys = nil
		})
	}

	component := worker.DeepCopy()
	delete(component.Properties, "ephemeralContainers")
	requireNothing(component, "os")
	container := component.Properties["containers"].Items.Schema
	requireNothing(container, "livenessProbe.httpGet", "readinessProbe.httpGet")

	server := container.DeepCopy()
	server.Required = nil
	requireNothing(server, "livenessProbe.tcpSocket", "readinessProbe.tcpSocket")

	return map[string]*jsonSchema{
		"$notebookPod":     notebook,
		"$llmPod":          llm,
		"$workerPod":       worker,
		"$componentPod":    component,
		"$serverContainer": server,
	}
}

func requireNothing(schema *jsonSchema, paths ...string) {
	for _, path := range paths {
		edit(schema, path, func(field *jsonSchema) { field.Required = nil })
	}
}

// edit changes the schema of the field at a dotted path.
func edit(schema *jsonSchema, path string, change func(*jsonSchema)) {
	name, rest, deeper := strings.Cut(path, ".")
	field := schema.Properties[name]
	if deeper {
		edit(&field, rest, change)
	} else {
		change(&field)
	}
	schema.Properties[name] = field
}

// Package schemas judges objects against a CRD in process, with the API server's own code.
package schemas

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/odhsim/odhsim/internal/fieldpath"
)

// Fields is the open content of an object.
type Fields = map[string]any

// Any stands in a path for every item of a list, or every value of a map.
const Any = "*"

// A Kind is a CRD, ready to judge objects.
type Kind struct {
	CRD      *apiextensionsv1.CustomResourceDefinition
	Versions []*Version
	// Stored is the one of Versions that is kept in etcd, or the first if that is not served.
	Stored *Version
	// ObjectName is the name of every object that is judged.
	ObjectName string
}

// A Version is one served version of a Kind.
type Version struct {
	GVK  schema.GroupVersionKind
	Root *Node
	// Nodes lists everything below the root, parents first; Rules lists their CEL rules and the root's.
	Nodes     []*Node
	Rules     []*Rule
	HasStatus bool

	name           string
	namespaced     bool
	create         rest.RESTCreateStrategy
	update, status rest.RESTUpdateStrategy
}

// A Node is one place in a schema.
type Node struct {
	*structural.Structural
	Path   fieldpath.Path
	Parent *Node
	// Children are an object's properties in order of name, or the one Any of a list or a map.
	Children []*Node
}

// New compiles a CRD.
func New(crd *apiextensionsv1.CustomResourceDefinition) (*Kind, error) {
	kind := &Kind{CRD: crd}
	var stored apiextensionsv1.CustomResourceDefinitionVersion
	for _, version := range crd.Spec.Versions {
		if !version.Served || version.Schema == nil {
			continue
		}
		compiled, err := compile(crd, version)
		if err != nil {
			return nil, fmt.Errorf("CRD %s, version %s: %w", crd.Name, version.Name, err)
		}
		kind.Versions = append(kind.Versions, compiled)
		if version.Storage || kind.Stored == nil {
			kind.Stored = compiled
			stored = version
		}
	}
	if kind.Stored == nil {
		return nil, fmt.Errorf("CRD %s serves no version that has a schema", crd.Name)
	}
	name, err := chooseName(crd, stored)
	if err != nil {
		return nil, fmt.Errorf("CRD %s, looking for a name that it admits: %w", crd.Name, err)
	}
	kind.ObjectName = name
	for _, version := range kind.Versions {
		version.name = name
	}
	return kind, nil
}

// HasField reports whether a path, as a finding writes it, is in the schema of some version.
func (k *Kind) HasField(field string) bool {
	path, err := fieldpath.Parse(field)
	return err == nil && slices.ContainsFunc(k.Versions, func(version *Version) bool { return version.Root.At(path) != nil })
}

func compile(crd *apiextensionsv1.CustomResourceDefinition, version apiextensionsv1.CustomResourceDefinitionVersion) (*Version, error) {
	var props apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil)
	if err != nil {
		return nil, fmt.Errorf("converting the schema: %w", err)
	}
	root, err := structural.NewStructural(&props)
	if err != nil {
		return nil, fmt.Errorf("reading the schema's structure: %w", err)
	}
	if problems := structural.ValidateStructural(nil, root); len(problems) > 0 {
		return nil, problems.ToAggregate()
	}
	validator, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, fmt.Errorf("building the validator: %w", err)
	}
	v := &Version{
		GVK:        schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind},
		HasStatus:  version.Subresources != nil && version.Subresources.Status != nil,
		namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
	}
	var subresource *apiextensions.CustomResourceSubresourceStatus
	var statusValidator validation.SchemaValidator
	if v.HasStatus {
		subresource = &apiextensions.CustomResourceSubresourceStatus{}
		statusValidator, _, err = validation.NewSchemaValidator(new(props.Properties["status"]))
		if err != nil {
			return nil, fmt.Errorf("building the validator of the status: %w", err)
		}
	}
	typer := crdserverscheme.NewUnstructuredObjectTyper()
	strategy := customresource.NewStrategy(typer, v.namespaced, v.GVK, validator, statusValidator, root, subresource, nil, nil)
	v.create = strategy
	v.update = strategy
	v.status = customresource.NewStatusStrategy(strategy)
	v.Root = v.index(nil, nil, root)
	return v, nil
}

// envelope lists the top-level fields that every kind has. They get no nodes.
var envelope = []string{"apiVersion", "kind", "metadata"}

// index makes the node for a schema and those below it, and adds them to the version's lists.
func (v *Version) index(parent *Node, path fieldpath.Path, s *structural.Structural) *Node {
	node := &Node{Structural: s, Path: path, Parent: parent}
	if parent != nil {
		v.Nodes = append(v.Nodes, node)
	}
	for _, rule := range s.XValidations {
		v.Rules = append(v.Rules, &Rule{ValidationRule: rule, Node: node})
	}
	addChild := func(key string, content *structural.Structural) {
		child := v.index(node, path.Child(key), content)
		node.Children = append(node.Children, child)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if parent == nil && slices.Contains(envelope, name) {
			continue
		}
		addChild(name, new(s.Properties[name]))
	}
	if s.Items != nil {
		addChild(Any, s.Items)
	} else if s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
		addChild(Any, s.AdditionalProperties.Structural)
	}
	return node
}

// Version returns the version of that name, or nil.
func (k *Kind) Version(name string) *Version {
	for _, version := range k.Versions {
		if version.GVK.Version == name {
			return version
		}
	}
	return nil
}

// Name is the node's own key.
func (n *Node) Name() string {
	if n.Parent == nil {
		return ""
	}
	return n.Path[len(n.Path)-1]
}

// Child returns the node that a key or an index leads to, or nil.
func (n *Node) Child(key string) *Node {
	for _, child := range n.Children {
		if name := child.Name(); name == key || name == Any {
			return child
		}
	}
	return nil
}

// At returns the node at a path below n, or nil.
func (n *Node) At(path fieldpath.Path) *Node {
	for _, key := range path {
		n = n.Child(key)
		if n == nil {
			break
		}
	}
	return n
}

// Under reports whether n is other, or below it.
func (n *Node) Under(other *Node) bool {
	return n != nil && (n == other || n.Parent.Under(other))
}

// Prune returns a copy of body without the fields that the version lacks, and their paths.
func (v *Version) Prune(body Fields) (Fields, []string) {
	pruned := runtime.DeepCopyJSON(body)
	options := structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	unknown := pruning.PruneWithOptions(pruned, v.Root.Structural, true, options)
	return pruned, unknown
}

// A Verdict is what an API server with no webhooks would make of an object.
type Verdict struct {
	// Object is the body, pruned and defaulted.
	Object  Fields
	Unknown []string
	Errors  field.ErrorList
}

// Accepted reports whether strict validation would pass.
func (v Verdict) Accepted() bool { return len(v.Unknown)+len(v.Errors) == 0 }

// Admit judges a body on creation if old is nil, and else as an update of old, through the status subresource if asked.
func (v *Version) Admit(ctx context.Context, body, old Fields, status bool) (verdict Verdict) {
	verdict.Object, verdict.Unknown = v.Prune(body)
	defaulting.PruneNonNullableNullsWithoutDefaults(verdict.Object, v.Root.Structural)
	defaulting.Default(verdict.Object, v.Root.Structural)
	obj := v.wholeObject(verdict.Object)
	switch {
	case old == nil:
		v.create.PrepareForCreate(ctx, obj)
		verdict.Errors = v.create.Validate(ctx, obj)
	case status:
		verdict.Errors = v.status.ValidateUpdate(ctx, obj, v.wholeObject(old))
	default:
		verdict.Errors = v.update.ValidateUpdate(ctx, obj, v.wholeObject(old))
	}
	return verdict
}

// wholeObject adds the apiVersion, kind and metadata that a body lacks.
func (v *Version) wholeObject(body Fields) *unstructured.Unstructured {
	metadata := Fields{"name": v.name, "resourceVersion": "1"}
	if v.namespaced {
		metadata["namespace"] = "default"
	}
	obj := Fields{"apiVersion": v.GVK.GroupVersion().String(), "kind": v.GVK.Kind, "metadata": metadata}
	maps.Copy(obj, body)
	return &unstructured.Unstructured{Object: obj}
}

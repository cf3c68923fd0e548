package manifest

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// An Object is a Kubernetes object and the place that it came from.
type Object struct {
	*unstructured.Unstructured
	Source Document
}

// Objects returns the objects in data, which must hold nothing else.
func Objects(file string, data []byte) ([]Object, error) {
	objects, others, err := Split(file, data)
	if len(others) > 0 {
		return nil, others[0].Errorf(nil, "not a Kubernetes object: it needs an apiVersion and a kind")
	}
	return objects, err
}

// Split returns the Kubernetes objects in data, with lists taken apart, and the documents that are something else.
func Split(file string, data []byte) (objects []Object, others []Document, err error) {
	documents, err := Documents(file, data)
	if err != nil {
		return nil, nil, err
	}
	var found contents
	for _, document := range documents {
		value, err := document.Value()
		if err != nil {
			return nil, nil, err
		}
		found.add(document, value)
	}
	return found.objects, found.others, nil
}

// Salvage is Split for a file whose faults must not hide the rest of it. It leaves out each document that cannot be read.
// Of a duplicate key the last value counts, as it does for kubectl.
func Salvage(file string, data []byte) (objects []Object, others []Document, faults []error) {
	limits := newInspector(file)
	limits.tolerant = true
	documents, faults := readDocuments(data, limits)
	var found contents
	for _, document := range documents {
		value, err := document.Value()
		if err != nil {
			faults = append(faults, err)
			continue
		}
		found.add(document, value)
	}
	for _, duplicate := range limits.duplicates[:min(maxFaults, len(limits.duplicates))] {
		faults = append(faults, duplicate)
	}
	return found.objects, found.others, faults
}

type contents struct {
	objects []Object
	others  []Document
}

func (c *contents) add(document Document, value any) {
	fields, _ := value.(map[string]any)
	obj := &unstructured.Unstructured{Object: fields}
	items, hasItems := fields["items"].([]any)
	switch {
	case hasItems && strings.HasSuffix(obj.GetKind(), "List"):
		for i, item := range items {
			inheritKind(item, obj)
			c.add(document.item(i), item)
		}
	case obj.GetAPIVersion() == "" || obj.GetKind() == "":
		c.others = append(c.others, document)
	default:
		c.objects = append(c.objects, Object{Unstructured: obj, Source: document})
	}
}

// inheritKind gives an item of a typed list, such as a NodeList, the kind that the API server leaves out. So does kubectl.
func inheritKind(item any, list *unstructured.Unstructured) {
	fields, isObject := item.(map[string]any)
	kind := strings.TrimSuffix(list.GetKind(), "List")
	if isObject && kind != "" && fields["kind"] == nil && fields["apiVersion"] == nil {
		fields["kind"] = kind
		fields["apiVersion"] = list.GetAPIVersion()
	}
}

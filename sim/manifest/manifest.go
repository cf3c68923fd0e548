// Package manifest reads Kubernetes objects from YAML and JSON, as kubectl does.
package manifest

import "github.com/odhsim/odhsim/internal/manifest"

// An Object embeds an *unstructured.Unstructured, and knows the file and line that it came from.
type Object = manifest.Object

// Objects returns the objects in data, which must hold nothing else. Errors call it by name.
func Objects(name string, data []byte) ([]Object, error) { return manifest.Objects(name, data) }

// Load returns the objects in the given files, and in the YAML and JSON files below the given folders.
func Load(paths ...string) ([]Object, error) { return manifest.Load(paths...) }

package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/schemas"
)

// CRDs are the user's own, by the kind that each defines.
type CRDs map[schema.GroupKind]*schemas.Kind

// ReadCRDs compiles the CRDs in a file or a folder. With no path there are none.
func ReadCRDs(path string) (CRDs, error) {
	all := CRDs{}
	if path == "" {
		return all, nil
	}
	folder, err := schemas.Read(path)
	if err != nil {
		return nil, err
	}
	for _, crd := range folder.CRDs {
		kind, err := schemas.New(crd)
		if err != nil {
			return nil, err
		}
		all[kind.Stored.GVK.GroupKind()] = kind
	}
	return all, nil
}

// WorthJudging reports whether any of the objects would get a verdict.
func (all CRDs) WorthJudging(objects []manifest.Object) bool {
	isDefined := func(obj manifest.Object) bool { return all[kindOf(obj)] != nil }
	return slices.ContainsFunc(objects, isDefined) || worthJudging(objects)
}

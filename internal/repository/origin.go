package repository

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/manifest"
)

// An origin is what an overlay's objects were built from.
type origin struct {
	// fragments are the objects and the patches in the files that were read.
	fragments []manifest.Object
}

func (o *origin) locate(obj manifest.Object, path []string) (file string, line int) {
	source := obj.Source
	best := 0
	for _, fragment := range o.fragments {
		score := resemblance(fragment, obj)
		setsField := len(path) > 0 && fragment.Source.Has(path...)
		if score > best || score > 0 && score == best && setsField {
			source = fragment.Source
			best = score
		}
	}
	if best == 0 {
		// The object's own lines are those of kustomize's output, which the user never sees.
		return source.File, 1
	}
	return source.File, source.Line(path...)
}

// resemblance scores how likely an object was built from a fragment, since an overlay may add to a name and change a
// namespace. It is 0 if it cannot have been.
func resemblance(fragment, obj manifest.Object) int {
	if kindOf(fragment) != kindOf(obj) || !strings.Contains(obj.GetName(), fragment.GetName()) {
		return 0
	}
	score := 1 + 2*len(fragment.GetName())
	if fragment.GetNamespace() == "" || fragment.GetNamespace() == obj.GetNamespace() {
		score++
	}
	return score
}

func kindOf(obj manifest.Object) schema.GroupKind { return obj.GroupVersionKind().GroupKind() }

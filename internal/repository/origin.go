package repository

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/manifest"
)

// An origin is where some objects come from.
type origin struct {
	// fragments are the objects and the patches that they were built from. There are none for a plain file.
	fragments []fragment
	// patches are in the order in which kustomize came to them.
	patches []patch
	doubt   doubt
	// searched is set if nobody has named the file or the folder.
	searched bool
	// rename gives a file of an old revision the name that the user knows it by.
	rename func(file string) string
}

// A fragment is an object or a patch, as one file has it.
type fragment struct {
	manifest.Object
	// template holds the lines of the Helm template that it was rendered from.
	template []string
}

// origins has an entry for each object of a tree.
type origins map[*unstructured.Unstructured]*origin

func (all origins) add(objects []manifest.Object, from *origin) {
	for _, obj := range objects {
		all[obj.Unstructured] = from
	}
}

func (all origins) locate(obj manifest.Object, path ...string) (file string, line int) {
	from := all[obj.Unstructured]
	if from == nil {
		return obj.Source.File, obj.Source.Line(path...)
	}
	file, line = from.locate(obj, path)
	if from.rename != nil {
		file = from.rename(file)
	}
	return file, line
}

func (o *origin) locate(obj manifest.Object, path []string) (file string, line int) {
	if o.fragments == nil {
		return obj.Source.File, obj.Source.Line(path...)
	}
	var source fragment
	best := 0
	for _, candidate := range o.fragments {
		score := resemblance(candidate.Object, obj)
		setsField := len(path) > 0 && score > 0 && candidate.Source.Has(path...)
		if score > best || score == best && setsField {
			source = candidate
			best = score
		}
	}
	if best == 0 {
		// The object's own lines are those of kustomize's output, which the user never sees.
		return obj.Source.File, 1
	}
	for _, p := range slices.Backward(o.patches) {
		line = p.lineSetting(obj, path, source.Source.Has(path...))
		if line > 0 {
			return p.holder.path, line
		}
	}
	if source.template != nil {
		return source.Source.File, lineInTemplate(source.template, source.GetKind(), path)
	}
	return source.Source.File, source.Source.Line(path...)
}

// resemblance scores how likely an object was built from a fragment, since an overlay may add to a name and change a
// namespace. It is 0 if it cannot have been.
func resemblance(fragment, obj manifest.Object) int {
	if fragment.GetKind() != obj.GetKind() || kindOf(fragment) != kindOf(obj) || !strings.Contains(obj.GetName(), fragment.GetName()) {
		return 0
	}
	score := 1 + 2*len(fragment.GetName())
	if fragment.GetNamespace() == "" || fragment.GetNamespace() == obj.GetNamespace() {
		score++
	}
	return score
}

// lineInTemplate follows a field's keys down from the line that names the kind, as far as the template spells them out.
// The lines of the rendered text are of no use, since the user never sees them.
func lineInTemplate(template []string, kind string, path []string) int {
	found := 0
	namesKind := regexp.MustCompile(`^kind:\W*` + regexp.QuoteMeta(kind) + `\b`)
	for i, line := range template {
		if namesKind.MatchString(line) {
			found = i
			break
		}
	}
	for _, key := range path {
		for i := found; i < len(template) && !strings.HasPrefix(template[i], "---"); i++ {
			if strings.HasPrefix(strings.TrimLeft(template[i], " -"), key+":") {
				found = i
				break
			}
		}
	}
	return found + 1
}

package check

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// An Input is the manifests that go to one cluster.
type Input struct {
	Name    string
	Objects []manifest.Object
	// strays are documents that are no Kubernetes objects.
	strays []manifest.Document
	// fragments are what an overlay was built from.
	fragments []manifest.Object
	// cycle is set for an overlay that cannot be built because it includes itself.
	cycle      *manifest.Error
	passedOver []reports.Omission
}

// Load returns an input for each overlay, and one for all plain files together. The path "-" is stdin.
// The output folder is not searched. The last input lists all that was passed over.
func Load(paths []string, stdin io.Reader, output string) ([]Input, error) {
	var found discovery
	var plainPaths []string
	for _, path := range paths {
		before := len(found.plain)
		err := found.add(path, output)
		if err != nil {
			return nil, err
		}
		if len(found.plain) > before {
			plainPaths = append(plainPaths, path)
		}
	}
	built, err := buildOverlays(found.kustomized, paths)
	if err != nil {
		return nil, err
	}
	plain := Input{Name: strings.Join(plainPaths, " ")}
	for _, file := range found.plain {
		if built.read[canonical(file)] {
			continue
		}
		built.read[canonical(file)] = true
		err = plain.read(file, stdin)
		if err != nil {
			return nil, err
		}
	}
	inputs := built.inputs
	if len(plain.Objects) > 0 || len(plain.strays) > 0 || len(inputs) == 0 {
		inputs = append(inputs, plain)
	}
	inputs[len(inputs)-1].passedOver = listPassedOver(found, built)
	return inputs, nil
}

// LoadOld returns the manifests of one cluster, to be applied before others.
func LoadOld(path string, stdin io.Reader, output string) (Input, error) {
	inputs, err := Load([]string{path}, stdin, output)
	if err != nil {
		return Input{}, err
	}
	if len(inputs) > 1 {
		return Input{}, errors.New("it holds the manifests of several clusters: name one overlay")
	}
	if inputs[0].cycle != nil {
		return Input{}, inputs[0].cycle
	}
	return inputs[0], RequireWork(inputs)
}

func listPassedOver(found discovery, built overlays) []reports.Omission {
	omissions := found.passedOver
	for _, file := range found.covered {
		omissions = append(omissions, reports.Omission{Path: file, Reason: reasonOrphan})
	}
	omissions = slices.DeleteFunc(omissions, func(omission reports.Omission) bool { return built.read[canonical(omission.Path)] })
	omissions = append(omissions, built.passedOver...)
	slices.SortStableFunc(omissions, func(a, b reports.Omission) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(omissions)
}

func (in *Input) read(file string, stdin io.Reader) error {
	var data []byte
	var err error
	if file == stdinPath {
		file = "stdin"
		data, err = manifest.Read(file, stdin)
	} else {
		data, err = manifest.ReadFile(file)
	}
	if err != nil {
		return err
	}
	objects, strays, err := manifest.Split(file, data)
	if err != nil {
		return err
	}
	for _, stray := range strays {
		if stray.Has("spec") && (stray.Has("apiVersion") || stray.Has("kind")) {
			return stray.Errorf(nil, "an object needs both an apiVersion and a kind")
		}
	}
	in.Objects = append(in.Objects, objects...)
	in.strays = append(in.strays, strays...)
	return nil
}

func hasKind(objects []manifest.Object, kind schema.GroupVersionKind) bool {
	return slices.ContainsFunc(objects, func(obj manifest.Object) bool { return kindOf(obj) == kind.GroupKind() })
}

// unchecked counts by kind the objects that get no verdict, and the documents that are no objects.
func (in Input) unchecked(getsVerdict func(manifest.Object) bool) map[string]int {
	counts := map[string]int{}
	for _, obj := range in.Objects {
		if !getsVerdict(obj) {
			counts[kindOf(obj).String()]++
		}
	}
	for _, stray := range in.strays {
		counts["other document in "+stray.File]++
	}
	return counts
}

// NeedsCluster reports whether anything in the input gets a verdict.
func (in Input) NeedsCluster() bool { return in.cycle != nil || worthJudging(in.Objects) }

// RequireWork returns an error that lists what the inputs hold, if none of it can be judged.
func RequireWork(inputs []Input) error {
	if slices.ContainsFunc(inputs, Input.NeedsCluster) {
		return nil
	}
	var all Input
	for _, in := range inputs {
		all.Objects = append(all.Objects, in.Objects...)
		all.strays = append(all.strays, in.strays...)
		all.passedOver = append(all.passedOver, in.passedOver...)
	}
	message := "nothing to check: the input holds no manifest"
	kinds := reports.Input{Unchecked: all.unchecked(judged)}.UncheckedKinds()
	if kinds != "" {
		message = "nothing to check: the input holds only " + kinds
	}
	for _, omission := range all.passedOver {
		message += fmt.Sprintf("\n  not checked: %s", omission)
	}
	return errors.New(reports.Printable(message))
}

// locate returns where a field of an object is written. In an overlay that is the last patch that sets it.
func (in Input) locate(obj manifest.Object, path ...string) (file string, line int) {
	source := obj.Source
	best := 0
	for _, fragment := range in.fragments {
		score := resemblance(fragment, obj)
		setsField := len(path) > 0 && fragment.Source.Has(path...)
		if score > best || score > 0 && score == best && setsField {
			source = fragment.Source
			best = score
		}
	}
	if in.fragments != nil && best == 0 {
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

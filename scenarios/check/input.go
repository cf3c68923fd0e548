package check

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios/fieldpath"
	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/manifest"
)

// An Input is the manifests that go to one cluster.
type Input struct {
	Name    string
	Objects []manifest.Object
	// strays are documents that are no Kubernetes objects, and fragments what an overlay was built from.
	strays    []manifest.Document
	fragments []manifest.Object
	// orphans are files below a kustomization that no build has read.
	orphans []string
}

// Load returns an input for each overlay, and one for all plain files together. The path "-" is stdin.
// Nothing below the folder skip is read.
func Load(paths []string, stdin io.Reader, skip string) ([]Input, error) {
	var files, folders, names, covered []string
	for _, path := range paths {
		plain, below, kustomized, err := discover(path, skip)
		if err != nil {
			return nil, err
		}
		if files, covered, folders = append(files, plain...), append(covered, below...), append(folders, kustomized...); len(plain) > 0 {
			names = append(names, path)
		}
	}
	inputs, used, err := buildOverlays(folders, paths)
	if len(inputs) > 0 {
		inputs[len(inputs)-1].orphans = slices.DeleteFunc(covered, func(file string) bool { return used[canonical(file)] || slices.Contains(files, file) })
	}
	if err != nil || len(files) == 0 {
		return inputs, err
	}
	plain := Input{Name: strings.Join(names, " ")}
	for _, file := range files {
		if used[canonical(file)] {
			continue
		}
		used[canonical(file)] = true
		if err := plain.read(file, stdin); err != nil {
			return nil, err
		}
	}
	return append(inputs, plain), nil
}

func (in *Input) read(file string, stdin io.Reader) (err error) {
	var data []byte
	if file == "-" {
		file = "stdin"
		data, err = manifest.Read(file, stdin)
	} else {
		data, err = manifest.ReadFile(file)
	}
	if err != nil {
		return err
	}
	objects, strays, err := manifest.Split(file, data)
	in.Objects, in.strays = append(in.Objects, objects...), append(in.strays, strays...)
	for _, stray := range strays {
		if stray.Has("spec") && stray.Has("apiVersion") != stray.Has("kind") {
			return stray.Errorf(nil, "an object needs both an apiVersion and a kind")
		}
	}
	return err
}

func canonical(path string) string {
	absolute, _ := filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		return resolved
	}
	return absolute
}

func isKustomization(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
}

// discover returns the folders that have a kustomization, the files that are in none of them, and those that are.
func discover(path, skip string) (plain, covered, folders []string, err error) {
	if path == "-" {
		return []string{path}, nil, nil, nil
	} else if info, err := os.Stat(path); err != nil {
		return nil, nil, nil, err
	} else if isKustomization(path) {
		return nil, nil, []string{filepath.Dir(path)}, nil
	} else if !info.IsDir() {
		return []string{path}, nil, nil, nil
	}
	all, err := manifest.Files(path, ".yaml", ".yml", ".json", "")
	kustomized := map[string]bool{}
	for _, file := range all {
		if isKustomization(file) {
			folders, kustomized[filepath.Dir(file)] = append(folders, filepath.Dir(file)), true
		}
	}
	inSkipped := func(file string) bool { return strings.HasPrefix(canonical(file)+"/", canonical(skip)+"/") }
	for _, file := range all {
		dir := filepath.Dir(file)
		for !kustomized[dir] && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		switch {
		case filepath.Ext(file) == "" || inSkipped(file) && !inSkipped(path):
		case kustomized[dir]:
			covered = append(covered, file)
		default:
			plain = append(plain, file)
		}
	}
	return plain, covered, folders, err
}

// legacyProfiles are refused by the operator, which is worth knowing.
var legacyProfiles = []schema.GroupKind{{Group: "dashboard.opendatahub.io", Kind: "HardwareProfile"}, {Group: "dashboard.opendatahub.io", Kind: "AcceleratorProfile"}}

func kindOf(obj manifest.Object) schema.GroupKind { return obj.GroupVersionKind().GroupKind() }

func judged(obj manifest.Object) bool {
	_, isWorkload := api.WorkloadOf(kindOf(obj))
	return isWorkload || slices.Contains(legacyProfiles, kindOf(obj)) ||
		slices.ContainsFunc(api.InScope, func(kind schema.GroupVersionKind) bool { return kind.GroupKind() == kindOf(obj) })
}

func (in Input) has(kind schema.GroupVersionKind) bool {
	return slices.ContainsFunc(in.Objects, func(obj manifest.Object) bool { return kindOf(obj) == kind.GroupKind() })
}

func (in Input) unchecked() map[string]int {
	counts := map[string]int{}
	for _, obj := range in.Objects {
		if !judged(obj) {
			counts[kindOf(obj).String()]++
		}
	}
	for _, stray := range in.strays {
		counts["other document in "+stray.File]++
	}
	for _, file := range in.orphans {
		counts["file in no kustomization ("+file+")"]++
	}
	return counts
}

// RequireWork returns an error that lists what the inputs hold, if none of it can be judged.
func RequireWork(inputs []Input) error {
	var all Input
	for _, in := range inputs {
		all.Objects, all.strays, all.orphans = append(all.Objects, in.Objects...), append(all.strays, in.strays...), append(all.orphans, in.orphans...)
	}
	if slices.ContainsFunc(all.Objects, judged) {
		return nil
	} else if kinds := (reports.Input{Unchecked: all.unchecked()}).UncheckedKinds(); kinds != "" {
		return fmt.Errorf("nothing to check: the input holds only %s", kinds)
	}
	return errors.New("nothing to check: the input holds no manifest")
}

// Flavour returns the flavour whose namespaces or package the input names. It is ODH unless something says otherwise.
func (in Input) Flavour() api.Flavour {
	rhoai := api.RHOAI
	marks := []string{rhoai.OperatorNamespace, rhoai.ApplicationsNamespace, rhoai.MonitoringNamespace, rhoai.WorkbenchNamespace, rhoai.RegistriesNamespace, rhoai.Package}
	places := []fieldpath.Path{
		{"metadata", "namespace"}, {"metadata", "name"}, {"metadata", "annotations", api.ProfileNamespaceAnnotation},
		{"spec", "name"}, {"spec", "applicationsNamespace"}, {"spec", "monitoring", "namespace"},
		{"spec", "components", "workbenches", "workbenchNamespace"}, {"spec", "components", "modelregistry", "registriesNamespace"},
	}
	flavour := api.ODH
	for _, obj := range in.Objects {
		if kindOf(obj) == api.DSCInitialization.GroupKind() && api.Text(obj.Unstructured, "spec", "applicationsNamespace") == api.ODH.ApplicationsNamespace {
			return api.ODH
		}
		if slices.ContainsFunc(places, func(place fieldpath.Path) bool { return slices.Contains(marks, api.Text(obj.Unstructured, place...)) }) {
			flavour = rhoai
		}
	}
	return flavour
}

// locate returns where a field of an object is written. In an overlay that is the last patch that sets it.
func (in Input) locate(obj manifest.Object, path ...string) (file string, line int) {
	// An overlay may add to a name and change a namespace, so the nearest fragments are taken.
	source, best := obj.Source, 0
	for _, fragment := range in.fragments {
		if kindOf(fragment) != kindOf(obj) || !strings.Contains(obj.GetName(), fragment.GetName()) {
			continue
		}
		nearness := 1 + 2*len(fragment.GetName())
		if fragment.GetNamespace() == "" || fragment.GetNamespace() == obj.GetNamespace() {
			nearness++
		}
		if nearness > best || nearness == best && len(path) > 0 && fragment.Source.Has(path...) {
			source, best = fragment.Source, nearness
		}
	}
	if in.fragments != nil && best == 0 {
		return source.File, 1
	}
	return source.File, source.Line(path...)
}

func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

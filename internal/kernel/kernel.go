// Package kernel says what booting another kernel does to a repository's KMM Modules, to the pools whose GPUs they drive,
// and to the workloads on those.
package kernel

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
)

// An Upgrade is a kernel to boot, and what the user has said about the images for it.
type Upgrade struct {
	kernel string
	images []*givenImage
}

// kernelVersion matches what uname -r prints, which a kernel keeps to 64 characters.
var kernelVersion = regexp.MustCompile(`^\d+\.\d+[.-]\d[\w.+~-]{0,64}$`)

// New checks a kernel's version, and reads the archives among some images. Each of those is NAME, or NAME=ARCHIVE.
func New(kernel string, images []string) (*Upgrade, error) {
	if !kernelVersion.MatchString(kernel) {
		return nil, fmt.Errorf("%q is no kernel version: give what uname -r prints, such as 5.14.0-570.83.1.el9_6.x86_64", kernel)
	}
	given, err := readImages(images)
	if err != nil {
		return nil, err
	}
	return &Upgrade{kernel: kernel, images: given}, nil
}

// isModule is also true of an object whose kind or group is nearly a Module's, so that a slip does not hide one.
func isModule(obj manifest.Object) bool {
	group, _, _ := strings.Cut(obj.GetAPIVersion(), "/")
	return isNear(obj.GetKind(), api.Module.Kind) && isNear(group, api.Module.Group)
}

func isNear(written, right string) bool {
	const mostSlips = 2
	// Full-width letters look like the right ones.
	written = strings.ToLower(norm.NFKC.String(written))
	return len(written) <= len(right)+mostSlips && levenshtein.ComputeDistance(written, strings.ToLower(right)) <= mostSlips
}

// HasModules reports whether any of the objects is a KMM Module.
func HasModules(objects []manifest.Object) bool { return slices.ContainsFunc(objects, isModule) }

// An outlook says whether there is a driver for the kernel. They are in order, from the worst.
type outlook int

const (
	noDriver outlook = iota
	unknown
	hasDriver
)

// A Forecast is what an upgrade does to one input.
type Forecast struct {
	*Upgrade
	input  check.Input
	choice check.Choice
	kmm    *release.KMM
	// nodes is nil if the user has named no fleet.
	nodes *fleet.Plan

	modules []*module
	// borrowed is set if the input has no Module, and those of the rest of the tree are taken to be on its cluster.
	borrowed bool
	pools    []*pool
}

// Forecast works out all that needs no cluster. The nodes are nil if the user has named none.
func (u *Upgrade) Forecast(input check.Input, choice check.Choice, nodes *fleet.Plan) (*Forecast, error) {
	kmm, err := release.KMMNamed(choice.KMM.Name)
	if err != nil {
		return nil, err
	}
	f := &Forecast{Upgrade: u, input: input, choice: choice, kmm: kmm, nodes: nodes}
	objects := lastOfEach(input.Present())
	if len(objects) == 0 {
		f.borrowed = true
		// Those Modules get their verdict elsewhere, by the release that they are written for.
		f.kmm = release.NewestKMM()
		objects = slices.DeleteFunc(slices.Clone(input.Elsewhere), func(obj manifest.Object) bool { return !isModule(obj) })
	}
	for _, obj := range objects {
		f.modules = append(f.modules, f.judgeModule(obj))
	}
	if nodes != nil {
		f.findPools()
	}
	return f, nil
}

// lastOfEach returns the Modules among some objects. Of two manifests of one Module, the last is the one that stays.
func lastOfEach(objects []manifest.Object) []manifest.Object {
	var modules []manifest.Object
	seen := map[string]bool{}
	for _, obj := range slices.Backward(objects) {
		if isModule(obj) && !seen[qualifiedName(obj)] {
			seen[qualifiedName(obj)] = true
			modules = append(modules, obj)
		}
	}
	slices.Reverse(modules)
	return modules
}

// Report returns the verdicts. before and after are the checks of the input on NodesBefore and NodesAfter, or nil if
// those were not needed.
func (f *Forecast) Report(before, after *check.Report) check.Report {
	var report check.Report
	report.Input = reports.Input{
		Name:       f.input.Name,
		Flavour:    f.choice.Flavour,
		Release:    f.choice.Release.Name,
		JudgedBy:   "kernel " + f.kernel,
		PassedOver: f.input.PassedOver,
	}
	if f.choice.KMM.Name != "" {
		report.JudgedBy += "; " + f.choice.KMM.String()
	}
	isOwn := map[*unstructured.Unstructured]bool{}
	for _, obj := range f.input.Objects {
		isOwn[obj.Unstructured] = true
	}
	for _, m := range f.modules {
		if isOwn[m.source.Unstructured] {
			report.Cases = append(report.Cases, m.cases()...)
		}
	}
	if HasModules(f.input.Objects) {
		for _, p := range f.pools {
			report.Cases = append(report.Cases, f.poolCase(p))
		}
	}
	switch {
	case f.nodes == nil:
		report.Notes = append(report.Notes, "pools and workloads are not checked, since no --fleet names the nodes")
	case !check.HasWorkloads(f.input):
		report.Notes = append(report.Notes, "it has no workloads to be stranded")
	case after == nil:
		report.Notes = append(report.Notes, "no pool loses its GPUs, so no workload is stranded")
	default:
		f.addWorkloads(&report, before, after)
	}
	return report
}

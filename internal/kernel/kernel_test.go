package kernel

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/image/imagetest"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
)

const (
	next      = "5.14.0-570.83.1.el9_6.x86_64"
	nextImage = "example.test/amd:" + next
	following = `{regexp: el9, containerImage: "example.test/amd:${KERNEL_FULL_VERSION}"}`
	outdated  = `{regexp: el9_4, containerImage: "example.test/amd:old"}`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func moduleWithSpec(name, spec string) string {
	const format = "---\n{apiVersion: kmm.sigs.x-k8s.io/v1beta1, kind: Module, metadata: {name: %s, namespace: kmm}, spec: %s}\n"
	return fmt.Sprintf(format, name, spec)
}

func loading(name, driver, selector, mappings string) string {
	container := fmt.Sprintf("{modprobe: {moduleName: %s}, kernelMappings: [%s]}", driver, mappings)
	return moduleWithSpec(name, fmt.Sprintf("{selector: {%s}, moduleLoader: {container: %s}}", selector, container))
}

func amdModule(mappings string) string { return loading("amd", "amdgpu", "", mappings) }

func forecast(manifests string, nodes *fleet.Plan, images ...string) *Forecast {
	input := check.Input{Name: "test", Objects: must(manifest.Objects("test.yaml", []byte(manifests)))}
	choice := check.Choice{Release: release.Baseline(), KMM: must(check.ChooseKMM(input, ""))}
	return must(must(New(next, images)).Forecast(input, choice, nodes))
}

// told returns a report's cases as lines of text.
func told(report check.Report) string {
	var text strings.Builder
	for _, c := range report.Cases {
		c.Settle(false)
		fmt.Fprintf(&text, "%s: %s, %s\n", c.Name, c.Verdict, c.Outcome)
		for _, remark := range c.Remarks {
			fmt.Fprintf(&text, "  %s at %s: %s\n", remark.Level, remark.Field, remark.Text)
		}
	}
	return text.String()
}

func TestEachModuleGetsItsVerdict(t *testing.T) {
	const (
		lacks   = "Module kmm/amd: no driver, failed"
		doubted = "Module kmm/amd: unknown, skipped"
		has     = "Module kmm/amd: has a driver, passed"
		built   = `{regexp: el9, containerImage: "a.test/b:$KERNEL_VERSION", build: {dockerfileConfigMap: {name: recipe}}}`
		recipe  = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: recipe, namespace: kmm}, data: {%s: FROM scratch}}"
	)
	cases := []struct {
		manifests string
		images    []string
		want      []string
	}{
		{amdModule(outdated + "," + following), nil, []string{doubted, "[1].containerImage: " + nextImage + " cannot be seen"}},
		{amdModule(following), []string{nextImage}, []string{has}},
		{amdModule(following), []string{"example.test/amd:other"}, []string{doubted}},
		{amdModule(outdated), nil, []string{lacks, "none matches"}},
		{amdModule(following) + amdModule(outdated), nil, []string{lacks}},
		{amdModule(following + `, {regexp: "(", containerImage: "a:b"}`), []string{nextImage}, []string{lacks, "kernelMappings[1].regexp"}},
		{amdModule(`{regex: el9, containerImage: "a:b"}`), nil, []string{lacks, "either a literal or a regexp"}},
		{amdModule(`{regexp: el9}`), nil, []string{lacks, "containerImage"}},
		{amdModule(`{regexp: el9, containerImage: "a.test/b"}`), nil, []string{lacks, "with a tag or a digest"}},
		{amdModule(`{regexp: el9, containerImage: "a.test/b:${KERNEL_X"}`), nil, []string{lacks, "cannot be filled in"}},
		{amdModule(`{regexp: el9, containerImage: "${REGISTRY}/b:$KERNEL_VERSION"}`), nil, []string{doubted, "no variable ${REGISTRY}"}},
		{amdModule(`{regexp: el9, containerImage: "a.test/b:1"}`), []string{"a.test/b:1"}, []string{has, "other kernels get the same"}},
		{amdModule(built), nil, []string{doubted, "KMM builds it", `ConfigMap "recipe" is not in the input`}},
		{amdModule(built) + fmt.Sprintf(recipe, "Dockerfile"), nil, []string{doubted, `has no key "dockerfile"`}},
		{amdModule(`{regexp: el9, containerImage: "a.test/b:$KERNEL_VERSION", sign: {}}`), nil, []string{doubted, "nothing to sign"}},
		{moduleWithSpec("amd", "{selector: {}}"), nil, []string{has, "comes with the kernel"}},
		{moduleWithSpec("amd", "{selector: {}, moduleloader: {}}"), nil, []string{lacks, `no field "moduleloader"`}},
		{moduleWithSpec("amd", "{moduleLoader: {container: {kernelMapping: []}}}"), nil, []string{lacks, "no kernelMappings"}},
		{strings.Replace(amdModule(following), "Module,", "module,", 1), []string{nextImage}, []string{lacks, "did you mean Module"}},
		{strings.Replace(amdModule(following), "v1beta1", "v1beta2", 1), []string{nextImage}, []string{lacks, "did you mean Module"}},
		{moduleWithSpec("amd", "{selector: {a: true}}"), nil, []string{lacks, "cannot read"}},
	}
	for _, test := range cases {
		got := told(forecast(test.manifests, nil, test.images...).Report(nil, nil))
		for _, want := range test.want {
			NewWithT(t).Expect(got).To(ContainSubstring(want), test.manifests)
		}
	}
	complete := told(forecast(amdModule(built)+fmt.Sprintf(recipe, "dockerfile"), nil).Report(nil, nil))
	NewWithT(t).Expect(complete).NotTo(ContainSubstring("warning"))
}

func TestAnArchiveIsSearchedAsModprobeWould(t *testing.T) {
	const folder = "opt/lib/modules/" + next
	type layer = []imagetest.File
	cases := []struct {
		layers []layer
		want   string
	}{
		{[]layer{{{Name: folder + "/amdgpu.ko"}}}, "has a driver"},
		{[]layer{{{Name: "./" + folder + "/extra/amdgpu.ko.xz"}}}, "has a driver"},
		{[]layer{{{Name: "opt/lib/modules/old/amdgpu.ko"}, {Name: folder, Symlink: "old"}}}, "has a driver"},
		{[]layer{{{Name: "opt/lib/modules/old/amdgpu.ko"}}}, "no driver"},
		{[]layer{{{Name: folder + "+rt/amdgpu.ko"}}}, "no driver"},
		{[]layer{{{Name: folder + "/other.ko"}}}, "no driver"},
		{[]layer{{{Name: folder, Symlink: next}}}, "no driver"},
		{[]layer{{{Name: folder + "/amdgpu.ko"}}, {{Name: folder + "/.wh.amdgpu.ko"}}}, "no driver"},
	}
	for _, test := range cases {
		g := NewWithT(t)
		archive := filepath.Join(t.TempDir(), "driver.tar")
		g.Expect(tarball.WriteToFile(archive, must(name.NewTag(nextImage)), imagetest.New(t, v1.Config{}, test.layers...))).To(Succeed())
		f := forecast(amdModule(following), nil, nextImage+"="+archive, nextImage)
		g.Expect(told(f.Report(nil, nil))).To(ContainSubstring("Module kmm/amd: "+test.want), "%v", test.layers)
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	g := NewWithT(t)
	g.Expect(New("4.19", nil)).Error().To(MatchError(ContainSubstring("no kernel version")))
	g.Expect(New(next, []string{"driver.tar"})).Error().To(MatchError(ContainSubstring("give NAME:TAG")))
	g.Expect(New(next, []string{"a:b=absent.tar"})).Error().To(MatchError(ContainSubstring("absent.tar")))
	g.Expect(forecast(amdModule(following), nil, nextImage, "a.test/b:1").UnusedImages()).To(ConsistOf("a.test/b:1"))
}

const pools = `version: 1
pools:
- {name: worker}
- {name: mi300x, count: 2, accelerators: {model: MI300X, count: 8}}
- {name: mi210, module: kmm/named, accelerators: {model: MI210, count: 4}}
- {name: h100, accelerators: {model: H100, count: 8}}`

func TestAPoolFaresAsTheModuleThatDrivesIt(t *testing.T) {
	nodes := new(must(fleet.Parse("fleet.yaml", []byte(pools))))
	const (
		mi300x = "pool mi300x (amd.com/gpu on mi300x-0 and 1 more): "
		mi210  = "pool mi210 (amd.com/gpu on mi210-0): "
		h100   = "pool h100 (nvidia.com/gpu on h100-0): "
	)
	cases := []struct {
		manifests string
		want      []string
	}{
		{amdModule(outdated), []string{mi300x + "loses its GPUs, failed", mi210 + "unknown, skipped", h100 + "unknown, skipped"}},
		{amdModule(following), []string{mi300x + "keeps its GPUs, passed"}},
		{loading("named", "any", "a: b", outdated), []string{mi210 + "loses its GPUs", mi300x + "unknown"}},
		{loading("storage", "lustre", "", outdated), []string{mi300x + "unknown", "Module kmm/storage: no driver, failed"}},
		{loading("amd", "amdgpu", "a: b", outdated), []string{mi300x + "unknown", "Module kmm/amd: no driver, failed"}},
		{amdModule(`{regexp: el9, containerImage: "a.test/b:$KERNEL_VERSION"}`), []string{mi300x + "unknown, skipped"}},
		{amdModule(outdated) + loading("new", "amdgpu", "", following), []string{mi300x + "keeps its GPUs"}},
	}
	for _, test := range cases {
		got := told(forecast(test.manifests, nodes, nextImage).Report(nil, nil))
		for _, want := range test.want {
			NewWithT(t).Expect(got).To(ContainSubstring(want), test.manifests)
		}
	}
}

func TestADumpShowsWhichNodesAModuleIsFor(t *testing.T) {
	g := NewWithT(t)
	const node = "---\n{apiVersion: v1, kind: Node, metadata: {name: %[1]s, labels: {kubernetes.io/arch: %[1]s, rack: %[1]s}}, " +
		"status: {allocatable: {amd.com/gpu: 8, openshift.io/sriov: 4}}}\n"
	nodes := new(must(fleet.Parse("nodes.yaml", []byte(fmt.Sprintf(node, "amd64")+fmt.Sprintf(node, "arm64")))))
	everywhere := forecast(amdModule(outdated), nodes)
	g.Expect(told(everywhere.Report(nil, nil))).To(And(
		ContainSubstring("(amd.com/gpu on amd64): loses its GPUs"),
		ContainSubstring("(amd.com/gpu on arm64): unknown"),
	))
	g.Expect(everywhere.NodesAfter().PlannedNodes()[0].Devices).To(ConsistOf(BeEquivalentTo("openshift.io/sriov")))
	onlyOnARM := forecast(loading("amd", "amdgpu", "rack: arm64", outdated), nodes)
	g.Expect(told(onlyOnARM.Report(nil, nil))).NotTo(ContainSubstring("error"))
}

func TestOnlyTheLostDevicesLeaveTheFleet(t *testing.T) {
	g := NewWithT(t)
	nodes := new(must(fleet.Parse("fleet.yaml", []byte(pools))))
	f := forecast(amdModule(outdated), nodes)
	withDevices := func(plan *fleet.Plan) (names []string) {
		for _, node := range plan.PlannedNodes() {
			if len(node.Devices) > 0 && node.Module == "" {
				names = append(names, node.Name)
			}
		}
		return names
	}
	g.Expect(withDevices(f.NodesAfter())).To(ConsistOf("mi210-0", "h100-0"))
	g.Expect(withDevices(f.NodesBefore())).To(ConsistOf("mi300x-0", "mi300x-1", "mi210-0", "h100-0"))
}

func TestAWorkloadIsComparedBeforeAndAfter(t *testing.T) {
	on := func(node string) reports.Workload {
		return reports.Workload{Running: 1, Wanted: 1, Places: []reports.Place{{Node: node, Pods: 1}}}
	}
	waiting := func(reason reports.Reason) reports.Workload { return reports.Workload{Wanted: 1, Reason: &reason} }
	full := waiting(reports.Reason{Cause: reports.CauseNoFreeDevice})
	cases := []struct {
		was, is reports.Workload
		exposed exposure
		want    string
	}{
		{on("a"), on("a"), exposure{}, "runs as before, passed"},
		{on("a"), on("b"), exposure{lostPool: "mi300x"}, "it runs on b, and ran on a"},
		{on("a"), on("b"), exposure{unknownPool: "h100"}, "unknown, skipped"},
		{on("a"), full, exposure{lostPool: "mi300x"}, "stranded, failed"},
		{on("a"), full, exposure{}, "stranded, passed\n  warning"},
		{on("a"), waiting(reports.Reason{Cause: reports.CauseStarting}), exposure{}, "unknown, skipped"},
		{full, full, exposure{}, "does not run before the upgrade either"},
	}
	f := forecast(amdModule(outdated), nil)
	for _, test := range cases {
		v := newVerdict(&f.input, f.input.Objects[0], "workload", nil)
		v.comparePlaces(test.was, test.is, test.exposed)
		NewWithT(t).Expect(told(check.Report{Cases: []reports.Case{v.Case}})).To(ContainSubstring(test.want))
	}
}

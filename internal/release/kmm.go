package release

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/blang/semver/v4"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
)

// The capabilities of KMM that code acts on.
const (
	InTreeModules      Capability = "in-tree-modules"
	PreflightPulls     Capability = "preflight-pulls"
	PreflightOCPKernel Capability = "preflight-ocp-kernel"
)

// A KMM is a release of Kernel Module Management. It is installed apart from the platform, so any of the one goes with any
// of the other. It is shared by all who ask for it, and must not be changed.
type KMM struct {
	// Name is what --kmm takes. It is the name of its file in fixtures/releases/kmm.
	Name string `json:"-"`
	// Version is the one that the description was taken from, and Since the first that is compared with it.
	Version semver.Version `json:"version"`
	Since   semver.Version `json:"since"`
	// Defects are those that a run on the real program has shown.
	Defects      []defects.ID          `json:"defects"`
	Capabilities map[Capability]string `json:"capabilities"`
	Webhooks     map[string]Webhook    `json:"webhooks"`
	// Schemas turn the CRDs that are generated from the Go types into this release's.
	Schemas []schemaEdit `json:"schemas"`
}

// KMMs returns the releases of KMM, oldest first.
func KMMs() []*KMM { return slices.Clone(loadKMMsOnce()) }

// The files are embedded and tested, so a fault in one is a fault of the program.
var loadKMMsOnce = sync.OnceValue(func() []*KMM {
	all, err := loadKMMs()
	if err != nil {
		panic(err)
	}
	return all
})

func loadKMMs() ([]*KMM, error) {
	files, err := fs.Glob(fixtures.Files, "releases/kmm/*.yaml")
	if err != nil {
		return nil, err
	}
	var all []*KMM
	for _, file := range files {
		text, err := fixtures.Files.ReadFile(file)
		if err != nil {
			return nil, err
		}
		k := &KMM{Name: strings.TrimSuffix(path.Base(file), ".yaml")}
		err = yaml.UnmarshalStrict(text, k)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", file, err)
		}
		all = append(all, k)
	}
	slices.SortFunc(all, func(a, b *KMM) int { return a.Version.Compare(b.Version) })
	return all, nil
}

// BaselineKMM returns the default release, which is the oldest.
func BaselineKMM() *KMM { return loadKMMsOnce()[0] }

// NewestKMM returns the latest release.
func NewestKMM() *KMM {
	all := loadKMMsOnce()
	return all[len(all)-1]
}

// KMMNames lists the releases for a message.
func KMMNames() string {
	var names []string
	for _, k := range KMMs() {
		names = append(names, k.Name)
	}
	return strings.Join(names, ", ")
}

// KMMNamed returns a release by its name or its version. The empty name means the baseline.
func KMMNamed(name string) (*KMM, error) {
	if name == "" {
		return BaselineKMM(), nil
	}
	bare := strings.TrimPrefix(name, "v")
	for _, k := range KMMs() {
		if bare == k.Name || bare == k.Version.String() {
			return k, nil
		}
	}
	return nil, fmt.Errorf("unknown release %q of KMM: choose from %s", name, KMMNames())
}

// KMMFor returns the release that a KMM of this version is compared with. A version that is like none of ours gets the baseline.
func KMMFor(version string) *KMM {
	parsed, err := semver.ParseTolerant(version)
	if err != nil {
		return BaselineKMM()
	}
	// A release candidate already behaves as its release.
	parsed.Pre = nil
	for _, k := range slices.Backward(KMMs()) {
		if k.Version.Major == parsed.Major && k.Since.LTE(parsed) {
			return k
		}
	}
	return BaselineKMM()
}

func (k *KMM) String() string { return "KMM " + k.Name }

// CRDs returns the release's definitions, which are the caller's to change.
func (k *KMM) CRDs() ([]*definition, error) {
	crds, err := generatedCRDs(api.ProjectKMM)
	if err != nil {
		return nil, err
	}
	for _, edit := range k.Schemas {
		i := slices.IndexFunc(crds, func(crd *definition) bool { return crd.Spec.Names.Kind == edit.Kind })
		if i < 0 {
			return nil, fmt.Errorf("%s has no kind %q", k, edit.Kind)
		}
		err = edit.apply(crds[i])
		if err != nil {
			return nil, fmt.Errorf("building the %s of %s: %w", edit.Kind, k, err)
		}
	}
	return crds, nil
}

// KMM returns the release of KMM that runs beside the platform.
func (r *Release) KMM() *KMM {
	if r.kmm == nil {
		return BaselineKMM()
	}
	return r.kmm
}

// WithKMM returns the release of the platform beside a release of KMM, whose capabilities, defects and CRDs it then has too.
func (r *Release) WithKMM(k *KMM) *Release {
	if k == r.KMM() {
		return r
	}
	both := *r
	both.kmm = k
	return &both
}

// NameFor names, for a message, the release that decides whether there is a capability: the platform's or KMM's.
func (r *Release) NameFor(capability Capability) string {
	if isOfKMM(capability) {
		return r.KMM().String()
	}
	return "release " + r.Name
}

func isOfKMM(capability Capability) bool {
	return slices.ContainsFunc(loadKMMsOnce(), func(k *KMM) bool { return k.Capabilities[capability] != "" })
}

func isDefectOfKMM(id defects.ID) bool {
	defect, _ := defects.Find(id)
	return api.Project(defect.Project) == api.ProjectKMM
}

// fixInKMM returns the first release after the last one that has a defect, or "" if there is none.
func fixInKMM(id defects.ID) string {
	fix := ""
	for _, k := range slices.Backward(KMMs()) {
		if slices.Contains(k.Defects, id) {
			return fix
		}
		fix = k.String()
	}
	return ""
}

// writeKMMChanges lists the releases in Markdown, each with how it differs from the one before.
func writeKMMChanges(w io.Writer) {
	previous := &KMM{}
	for _, k := range KMMs() {
		fmt.Fprintf(w, "\n## %s\n\nKernel Module Management %s, which `--kmm %s` chooses.", k, k.Version, k.Name)
		if k == BaselineKMM() {
			fmt.Fprint(w, " The default.\n\n")
		} else {
			fmt.Fprintf(w, " Versions from %s are compared with it.\n\n", k.Since)
		}
		for _, capability := range slices.Sorted(maps.Keys(k.Capabilities)) {
			if previous.Capabilities[capability] == "" {
				fmt.Fprintf(w, "- Gains `%s`: %s\n", capability, k.Capabilities[capability])
			}
		}
		writeList(w, "Defects that have gone", without(previous.Defects, k.Defects))
		writeList(w, "Defects", k.Defects)
		previous = k
	}
}

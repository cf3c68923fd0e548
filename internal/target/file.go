// Package target describes what the suite judges, and runs someone else's operator as a process.
package target

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/manifest"
)

// FormatVersion is the version of the target file.
const FormatVersion = 1

// File is a target file. docs/targets.md describes each field.
type File struct {
	Version    int           `yaml:"version"`
	Name       string        `yaml:"name"`
	Release    string        `yaml:"release,omitempty"`
	KMMRelease string        `yaml:"kmmRelease,omitempty"`
	Flavour    string        `yaml:"flavour,omitempty"`
	Implements []api.Project `yaml:"implements"`
	Replaces   []string      `yaml:"replaces,omitempty"`
	Module     *Module       `yaml:"module,omitempty"`
	Defects    []defects.ID  `yaml:"defects,omitempty"`
	Timeout    time.Duration `yaml:"timeout,omitempty"`
	Settle     time.Duration `yaml:"settle,omitempty"`
	Programs   []Program     `yaml:"programs,omitempty"`
	Install    []string      `yaml:"install,omitempty"`
	Bundle     string        `yaml:"bundle,omitempty"`
	Images     []Image       `yaml:"images,omitempty"`
	Cluster    *Cluster      `yaml:"cluster,omitempty"`
	// These three are read only by certify.
	Contact  string   `yaml:"contact,omitempty"`
	Supports []string `yaml:"supports,omitempty"`
	Waivers  []Waiver `yaml:"waivers,omitempty"`

	// Path is where the file was read from.
	Path   string `yaml:"-"`
	source manifest.Document
}

// A Waiver excuses the failure of one check.
type Waiver struct {
	Check  string `yaml:"check"`
	Reason string `yaml:"reason"`
}

// A Program is one process of a target, and what must be installed for it.
type Program struct {
	Name      string            `yaml:"name"`
	Command   string            `yaml:"command"`
	Args      []string          `yaml:"args,omitempty"`
	Env       map[string]string `yaml:"env,omitempty"`
	Dir       string            `yaml:"dir,omitempty"`
	Copy      map[string]string `yaml:"copy,omitempty"`
	Namespace string            `yaml:"namespace,omitempty"`
	Ready     string            `yaml:"ready,omitempty"`
	Metrics   string            `yaml:"metrics,omitempty"`
	CRDs      []string          `yaml:"crds,omitempty"`
	RBAC      []string          `yaml:"rbac,omitempty"`
	Seed      []string          `yaml:"seed,omitempty"`
	Webhooks  *Webhooks         `yaml:"webhooks,omitempty"`
}

// Webhooks says where a program serves admission and conversion.
type Webhooks struct {
	Port           int      `yaml:"port"`
	Configurations []string `yaml:"configurations,omitempty"`
	Converts       []string `yaml:"converts,omitempty"`
}

// Cluster names an existing cluster.
type Cluster struct {
	Kubeconfig string `yaml:"kubeconfig"`
	Context    string `yaml:"context"`
}

// Variables that odhsim sets for each program. Any other comes from its own environment.
const (
	kubeconfigVariable = "KUBECONFIG"
	certDirVariable    = "CERT_DIR"
	workDirVariable    = "WORK_DIR"
	registryVariable   = "REGISTRY"
)

// Load reads and checks a target file.
func Load(path string) (*File, error) {
	data, err := manifest.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path}
	f.source, err = manifest.DecodeConfig(path, data, FormatVersion, f)
	if err != nil {
		return nil, err
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	for i := range f.Programs {
		if err := f.checkProgram(i); err != nil {
			return nil, err
		}
		if err := f.resolveProgram(i); err != nil {
			return nil, err
		}
	}
	if err := f.resolveShipment(); err != nil {
		return nil, err
	}
	if err := f.loadImages(); err != nil {
		return nil, err
	}
	if f.Cluster != nil {
		if err := f.resolvePath(&f.Cluster.Kubeconfig, "cluster", "kubeconfig"); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// HasOperators reports whether odhsim is to run the target, as processes or in pods.
func (f *File) HasOperators() bool { return len(f.Programs) > 0 || f.Ships() }

// ErrorAt returns an error on the line of a field, whose path has spaces between its keys.
func (f *File) ErrorAt(path, format string, args ...any) error {
	return f.source.Errorf(strings.Fields(path), format, args...)
}

func (f *File) check() error {
	_, badFlavour := api.FlavourNamed(f.Flavour)
	_, badRelease := semver.Parse(cmp.Or(f.Release, "0.0.0"))
	_, badKMMRelease := semver.Parse(cmp.Or(f.KMMRelease, "0.0.0"))
	unknownProject := slices.ContainsFunc(f.Implements, func(p api.Project) bool { return !slices.Contains(api.Projects, p) })
	switch {
	case f.Name == "":
		return f.ErrorAt("name", "a target needs a name")
	case badFlavour != nil:
		return f.ErrorAt("flavour", "%v", badFlavour)
	case badRelease != nil:
		return f.ErrorAt("release", "release %q is not a version such as 3.4.0", f.Release)
	case badKMMRelease != nil:
		return f.ErrorAt("kmmRelease", "kmmRelease %q is not a version such as 2.6.0", f.KMMRelease)
	case f.KMMRelease != "" && !slices.Contains(f.Implements, api.ProjectKMM):
		return f.ErrorAt("kmmRelease", "only a target that implements kmm has a kmmRelease: --kmm chooses the reference's")
	case f.Timeout < 0 || f.Settle < 0:
		return f.ErrorAt("timeout", "timeout and settle cannot be negative")
	case (f.Cluster != nil) == f.HasOperators():
		return f.ErrorAt("programs", "a target has either programs, install or bundle, or else a cluster")
	case f.Cluster != nil && f.Cluster.Context == "":
		return f.ErrorAt("cluster", "a cluster needs a context")
	case unknownProject, f.Cluster != nil && len(f.Implements) == 0:
		return f.ErrorAt("implements", "implements must list some of %v", api.Projects)
	}
	if err := f.checkModule(); err != nil {
		return err
	}
	for i, waiver := range f.Waivers {
		if waiver.Check == "" || strings.TrimSpace(waiver.Reason) == "" {
			return f.ErrorAt(fmt.Sprint("waivers ", i), "a waiver needs a check and a reason")
		}
	}
	for i, id := range f.Defects {
		if _, known := defects.Find(id); !known {
			return f.ErrorAt(fmt.Sprint("defects ", i), "unknown defect %q: odhsim defects lists them", id)
		}
	}
	return nil
}

func (f *File) checkProgram(i int) error {
	p := f.Programs[i]
	at := "programs " + strconv.Itoa(i)
	nameTaken := slices.ContainsFunc(f.Programs[:i], func(other Program) bool { return other.Name == p.Name })
	switch {
	case nameTaken || len(validation.IsDNS1035Label(p.Name)) > 0:
		return f.ErrorAt(at+" name", "a program needs a name of its own, in lower-case letters, digits and hyphens")
	case p.Webhooks != nil && len(validation.IsValidPortNum(p.Webhooks.Port)) > 0:
		return f.ErrorAt(at+" webhooks port", "webhooks need the port that the program serves them on")
	case p.Ready != "" && !strings.HasPrefix(p.Ready, "http://127.0.0.1:"):
		return f.ErrorAt(at+" ready", "ready must start with http://127.0.0.1:")
	case p.Metrics != "" && !strings.HasPrefix(p.Metrics, "http://127.0.0.1:"):
		return f.ErrorAt(at+" metrics", "metrics must start with http://127.0.0.1:")
	}
	for name := range p.Copy {
		if !filepath.IsLocal(name) {
			return f.ErrorAt(at+" copy "+name, "%q must be a path inside the program's own folder", name)
		}
	}
	return nil
}

// resolveProgram makes a program's paths absolute, and checks that the variables it uses are set.
func (f *File) resolveProgram(i int) error {
	p := &f.Programs[i]
	at := []string{"programs", strconv.Itoa(i)}
	resolve := func(path *string, field ...string) error {
		return f.resolvePath(path, slices.Concat(at, field)...)
	}
	if err := resolve(&p.Command, "command"); err != nil {
		return err
	}
	if p.Dir != "" {
		if err := resolve(&p.Dir, "dir"); err != nil {
			return err
		}
	}
	lists := map[string][]string{"crds": p.CRDs, "rbac": p.RBAC, "seed": p.Seed}
	if p.Webhooks != nil {
		lists["webhooks"] = p.Webhooks.Configurations
	}
	for _, field := range slices.Sorted(maps.Keys(lists)) {
		for j := range lists[field] {
			if err := resolve(&lists[field][j], field, strconv.Itoa(j)); err != nil {
				return err
			}
		}
	}
	for name, source := range p.Copy {
		if err := resolve(&source, "copy", name); err != nil {
			return err
		}
		p.Copy[name] = source
	}
	placeholders := map[string]string{kubeconfigVariable: "", certDirVariable: "", workDirVariable: "", registryVariable: ""}
	if _, _, err := p.expand(placeholders); err != nil {
		return f.source.Errorf(at, "%v", err)
	}
	return nil
}

// resolveShipment makes the paths of install and bundle absolute.
func (f *File) resolveShipment() error {
	for i := range f.Install {
		if err := f.resolvePath(&f.Install[i], "install", strconv.Itoa(i)); err != nil {
			return err
		}
	}
	if f.Bundle == "" {
		return nil
	}
	return f.resolvePath(&f.Bundle, "bundle")
}

// resolvePath fills in variables, takes a relative path from the target file's folder, and checks that it exists.
func (f *File) resolvePath(path *string, field ...string) error {
	expanded, err := expand(*path, nil)
	if err != nil || expanded == "" {
		return f.source.Errorf(field, "a path is needed here: %v", cmp.Or(err, os.ErrInvalid))
	}
	if !filepath.IsAbs(expanded) {
		expanded = filepath.Join(filepath.Dir(f.Path), expanded)
	}
	absolute, err := filepath.Abs(expanded)
	if err != nil {
		return f.source.Errorf(field, "%v", err)
	}
	if _, err := os.Stat(absolute); err != nil {
		return f.source.Errorf(field, "%v", err)
	}
	*path = absolute
	return nil
}

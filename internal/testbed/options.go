// Package testbed starts a simulated Open Data Hub cluster: a real control plane, simulated nodes, an OpenShift facade,
// and either odhsim's reference operators or someone else's.
package testbed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference"
	"github.com/odhsim/odhsim/internal/target"
)

// Options configure a cluster. The zero value gives the reference, with its known defects, on three CPU nodes.
type Options struct {
	// Assets is a folder that holds etcd, kube-apiserver, kube-controller-manager and kube-scheduler.
	// By default they come from Binary.
	Assets string
	// Binary is an odhsim executable. By default, cmd/odhsim is built once into the user's cache folder.
	Binary string
	// OpenShift is the version to simulate, such as "4.21"; the control plane emulates the Kubernetes that it is built on.
	// The default is the oldest that odhsim's own binaries can emulate, or the newest that others in Assets can serve.
	OpenShift string

	// Target is the path of a target file. By default the reference is the target.
	Target string
	// Kubeconfig and Context name an existing cluster, in place of a simulated one.
	Kubeconfig, Context string
	// AllowWrites lets an existing cluster that has no platform be written to. By default it is read-only.
	AllowWrites bool

	// Flavour is "odh", the default, or "rhoai".
	Flavour string
	// Defects is "known", the default, "none", or IDs separated by commas.
	Defects string
	// Fleet is a preset or a file; the default is "cpu".
	Fleet string
	// Prerequisites names other operators to mark as installed; the default is none.
	Prerequisites []string
	// Timeout replaces the time that the target has to meet an expectation.
	Timeout time.Duration
	// Timers default to those of the real software.
	Timers Timers

	// Log gets all that the operators log; by default only the end is kept.
	Log io.Writer
	// Warn is told what the user should know; by default nobody is.
	Warn func(string)
	// Intercept wraps the reference's connection to the API server, to inject faults.
	Intercept func(http.RoundTripper) http.RoundTripper
	// PatchCRD may change each of the reference's CRDs before it is installed, likewise.
	PatchCRD func(*apiextensionsv1.CustomResourceDefinition)
}

// Timers are the simulator's own delays. Zero means the real one.
type Timers struct {
	// PreflightRequeue is the pause before an unverified Module is checked again: 3 minutes.
	PreflightRequeue time.Duration
	// PluginGrace is how long a lost plugin's devices stay in a node's capacity: 5 minutes.
	PluginGrace time.Duration
}

// A Kind of target says how odhsim reaches it.
type Kind string

// The kinds of target.
const (
	Reference Kind = "reference"
	Process   Kind = "process"
	Existing  Kind = "cluster"
)

// A Target describes what is being judged.
type Target struct {
	Kind    Kind
	Name    string
	Release string
	Flavour api.Flavour
	// Implements lists the projects that are the target's own. On a simulated cluster the reference supplies the rest.
	Implements []api.Project
	// Defects are those that are expected to show.
	Defects []defects.ID
	// Timeout is how long it may take to meet an expectation, and Settle how long it must be idle to count as done.
	Timeout, Settle time.Duration
}

const (
	referenceTimeout = 30 * time.Second
	referenceSettle  = 120 * time.Millisecond
	foreignTimeout   = 2 * time.Minute
	foreignSettle    = 2 * time.Second
)

// A setup is Options, read and checked.
type setup struct {
	Options
	target        Target
	file          *target.File
	switched      []defects.ID
	nodes         fleet.Plan
	prerequisites []openshift.Prerequisite
}

func (o Options) resolve() (s setup, err error) {
	s = setup{Options: o, file: &target.File{}}
	if s.Warn == nil {
		s.Warn = func(string) {}
	}
	if o.Target != "" {
		if s.file, err = target.Load(o.Target); err != nil {
			return s, err
		}
	}
	if o.Kubeconfig != "" || o.Context != "" {
		if len(s.file.Programs) > 0 {
			return s, errors.New("a target with programs runs on the simulated cluster, so it takes no kubeconfig")
		}
		s.file.Cluster = &target.Cluster{Kubeconfig: o.Kubeconfig, Context: o.Context}
	}
	if o.AllowWrites && s.file.Cluster == nil {
		return s, errors.New("allowing writes is only for an existing cluster")
	}
	if o.OpenShift != "" && s.file.Cluster != nil {
		return s, errors.New("an existing cluster has its own version of OpenShift, so none can be chosen")
	}
	for _, name := range o.Prerequisites {
		prerequisite, err := openshift.PrerequisiteNamed(name)
		if err != nil {
			return s, err
		}
		s.prerequisites = append(s.prerequisites, prerequisite)
	}
	if s.switched, err = defects.Parse(o.Defects); err != nil {
		return s, err
	}
	if s.nodes, err = fleet.Load(o.Fleet); err != nil {
		return s, err
	}
	return s, s.describeTarget()
}

func (s *setup) describeTarget() (err error) {
	file := s.file
	s.target = Target{Kind: Reference, Name: "reference", Release: reference.Release, Timeout: referenceTimeout, Settle: referenceSettle}
	if len(file.Programs) > 0 || file.Cluster != nil {
		s.target = Target{
			Kind: Process, Name: file.Name, Implements: file.Implements,
			Timeout: cmp.Or(file.Timeout, foreignTimeout), Settle: cmp.Or(file.Settle, foreignSettle),
		}
	}
	if file.Cluster != nil {
		s.target.Kind, s.target.Name = Existing, cmp.Or(file.Name, file.Cluster.Context)
	}
	s.target.Release, s.target.Timeout = cmp.Or(file.Release, s.target.Release), cmp.Or(max(0, s.Timeout), s.target.Timeout)
	if s.Flavour != "" && file.Flavour != "" && s.Flavour != file.Flavour {
		return fmt.Errorf("%s is a build of flavour %s, not %s", file.Path, file.Flavour, s.Flavour)
	}
	s.target.Flavour, err = api.FlavourNamed(cmp.Or(s.Flavour, file.Flavour))
	s.target.Defects = s.expected(s.switched)
	return err
}

// expected returns the target file's defects, and the reference's for the projects that it supplies.
func (s *setup) expected(switched []defects.ID) []defects.ID {
	ids := slices.Clone(s.file.Defects)
	for _, id := range slices.Concat(switched, defects.OfKind(defects.Schema)) {
		project := api.ProjectODH
		if strings.HasPrefix(string(id), "D") {
			project = api.ProjectKMM
		}
		if !slices.Contains(s.file.Implements, project) {
			ids = append(ids, id)
		}
	}
	return ids
}

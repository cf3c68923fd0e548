// Package launch turns the options that a user gives into a running cluster, of one back end or the other.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/existing"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// ErrExisting is the refusal of an existing cluster, for work that needs a simulated one.
var ErrExisting = errors.New("this needs a simulated cluster, and the target names an existing one")

// Start returns a cluster that is ready for use. ctx bounds only the start.
func Start(ctx context.Context, options Options) (testbed.Cluster, error) {
	if options.Cluster != "" {
		return joinRunning(ctx, options)
	}
	resolved, err := options.resolve()
	if err != nil {
		return nil, err
	}
	if named := resolved.File.Cluster; named != nil {
		resolved.Target.Defects = resolved.File.ExpectedDefects(resolved.Release, resolved.Switched)
		return existing.Connect(ctx, existing.Options{
			Named:       *named,
			Target:      resolved.Target,
			Release:     resolved.Release,
			AllowWrites: options.AllowWrites,
			Warn:        resolved.Warn,
		})
	}
	cluster, err := simulate(ctx, resolved)
	if err != nil {
		return nil, err
	}
	return cluster, nil
}

// Simulated is Start for work that needs the simulator. It refuses an existing cluster without connecting to it.
func Simulated(ctx context.Context, options Options) (*simulated.Cluster, error) {
	resolved, err := options.resolve()
	if err != nil {
		return nil, err
	}
	if resolved.File.Cluster != nil || options.Cluster != "" {
		return nil, ErrExisting
	}
	return simulate(ctx, resolved)
}

func simulate(ctx context.Context, options simulated.Options) (*simulated.Cluster, error) {
	cluster, err := simulated.Start(ctx, options)
	if err != nil && ctx.Err() == nil && options.Assets == "" {
		return nil, ExplainOwnBinary(options.Binary, err)
	}
	return cluster, err
}

// resolve reads the files that the options name, and checks that all of it fits together.
func (o Options) resolve() (simulated.Options, error) {
	resolved := simulated.Options{
		Assets:    o.Assets,
		Binary:    o.Binary,
		OpenShift: o.OpenShift,
		Timers:    o.Timers,
		Log:       o.Log,
		Warn:      o.warn(),
		Faults:    o.Faults,
		Space:     o.Space,
	}
	resolved.NoWorkloadPods = o.NoWorkloadPods
	var err error
	resolved.File, err = o.targetFile()
	if err != nil {
		return resolved, err
	}
	if o.Successor != "" {
		resolved.Successor, err = target.Load(o.Successor)
		if err != nil {
			return resolved, err
		}
	}
	for _, name := range o.Prerequisites {
		prerequisite, err := openshift.PrerequisiteNamed(name)
		if err != nil {
			return resolved, err
		}
		resolved.Prerequisites = append(resolved.Prerequisites, prerequisite)
	}
	resolved.Release, err = o.release(resolved.File)
	if err != nil {
		return resolved, err
	}
	kmm, err := o.kmm(resolved.File)
	if err != nil {
		return resolved, err
	}
	resolved.Release = resolved.Release.In(cmp.Or(o.Flavour, resolved.File.Flavour)).WithKMM(kmm)
	resolved.Switched, err = resolved.Release.ChooseDefects(o.Defects)
	if err != nil {
		return resolved, err
	}
	resolved.Nodes, err = fleet.Load(o.Fleet)
	if err != nil {
		return resolved, err
	}
	resolved.Target, err = o.describeTarget(resolved.File, resolved.Release)
	return resolved, err
}

// targetFile returns the one that the options name, or an empty one, with the cluster that they name in it.
func (o Options) targetFile() (*target.File, error) {
	file := &target.File{}
	if o.Target != "" {
		var err error
		file, err = target.Load(o.Target)
		if err != nil {
			return nil, err
		}
	}
	if o.Kubeconfig != "" || o.Context != "" {
		if file.HasOperators() {
			return nil, errors.New("a target with programs runs on the simulated cluster, so it takes no kubeconfig")
		}
		file.Cluster = &target.Cluster{Kubeconfig: o.Kubeconfig, Context: o.Context}
	}
	if o.OpenShift != "" && file.Cluster != nil {
		return nil, errors.New("an existing cluster has its own version of OpenShift, so none can be chosen")
	}
	if o.AllowWrites && file.Cluster == nil {
		return nil, errors.New("allowing writes is only for an existing cluster")
	}
	return file, nil
}

// release returns the one that the options name. A target that is itself the platform's operator has its own.
func (o Options) release(file *target.File) (*release.Release, error) {
	if file.IsModule() {
		return o.releaseForModule(file)
	}
	named, err := release.Named(o.Release)
	if err != nil || file.Release == "" || !isPlatform(file) {
		return named, err
	}
	own := release.ForOperator(file.Release)
	if o.Release != "" && named != own {
		return nil, fmt.Errorf("%s is of release %s, so it is compared with %s, not %s", file.Path, file.Release, own.Name, named.Name)
	}
	return own, nil
}

// releaseForModule returns the release of the platform that a module runs beside: the newest, unless the options name one.
func (o Options) releaseForModule(file *target.File) (*release.Release, error) {
	platform, err := release.Named(cmp.Or(o.Release, release.Newest().Name))
	if err != nil {
		return nil, err
	}
	if !platform.Has(release.Modules) {
		return nil, fmt.Errorf("%s is a module, and the reference of release %s has no modules", file.Path, platform.Name)
	}
	for _, key := range file.Replaces {
		if _, err := platform.ComponentKeyed(key); err != nil {
			return nil, file.ErrorAt("replaces", "%v", err)
		}
	}
	return platform, nil
}

// isPlatform is also true of an existing cluster of which no file says what it implements.
func isPlatform(file *target.File) bool {
	return slices.Contains(file.Implements, api.ProjectODH) || file.Implements == nil && !file.HasOperators()
}

// BringsPlatform reports whether the platform is a target's or an existing cluster's own, and not the reference.
func (o Options) BringsPlatform() (bool, error) {
	file, err := o.targetFile()
	if err != nil {
		return false, err
	}
	return file.Cluster != nil || file.HasOperators() && isPlatform(file), nil
}

func (o Options) describeTarget(file *target.File, r *release.Release) (testbed.Target, error) {
	if o.Flavour != "" && file.Flavour != "" && o.Flavour != file.Flavour {
		return testbed.Target{}, fmt.Errorf("%s is a build of flavour %s, not %s", file.Path, file.Flavour, o.Flavour)
	}
	flavour, err := api.FlavourNamed(cmp.Or(o.Flavour, file.Flavour, r.Flavour))
	if err != nil {
		return testbed.Target{}, err
	}
	described := simulated.ReferenceTarget(r, flavour)
	if file.HasOperators() || file.Cluster != nil {
		described = testbed.Target{
			Kind:       testbed.Process,
			Name:       file.Name,
			Release:    file.Release,
			Flavour:    flavour,
			Implements: file.Implements,
			Timeout:    cmp.Or(file.Timeout, testbed.ForeignTimeout),
			Settle:     cmp.Or(file.Settle, testbed.ForeignSettle),
		}
	}
	if file.Cluster != nil {
		described.Kind = testbed.Existing
		described.Name = cmp.Or(file.Name, file.Cluster.Context)
	}
	if o.Timeout > 0 {
		described.Timeout = o.Timeout
	}
	return described, nil
}

package component

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const dependenciesAvailable = "DependenciesAvailable"

// A degradedError is the outcome of a precondition that keeps the component from being ready, and lets the pass go on.
type degradedError string

func (d degradedError) Error() string { return string(d) }

// checkTogether runs every precondition, and reports in one condition all that are unmet.
func checkTogether(preconditions []step) step {
	return func(ctx context.Context, p *pass) error {
		var unmet []string
		var outcome error
		for _, precondition := range preconditions {
			err := precondition(ctx, p)
			switch {
			case err == nil:
				continue
			case errors.As(err, new(engine.TerminalError)):
				outcome = engine.ErrPreconditions
			case !errors.As(err, new(degradedError)):
				return err
			}
			unmet = append(unmet, err.Error())
		}
		p.SetTrue(dependenciesAvailable)
		if len(unmet) > 0 {
			p.SetFalse(dependenciesAvailable, engine.PreconditionFailed, strings.Join(unmet, "; "))
		}
		return outcome
	}
}

func requireAPI(kind string, complaint engine.TerminalError) step {
	return func(ctx context.Context, p *pass) error {
		served, err := p.Serves(ctx, openshift.MustAPI(kind))
		if served || err != nil {
			return err
		}
		return complaint
	}
}

// listIfServed lists the objects of a kind that may not be served.
func (p *pass) listIfServed(ctx context.Context, of openshift.API) ([]unstructured.Unstructured, error) {
	served, err := p.Serves(ctx, of)
	if !served {
		return nil, err
	}
	list := api.List(of.GVK())
	err = engine.IgnoreAbsent(p.Client.List(ctx, list))
	return list.Items, err
}

func requireJobSetOperator(ctx context.Context, p *pass) error {
	version, err := p.OperatorVersion(ctx, "jobset-operator")
	if version != "" || err != nil {
		return err
	}
	return engine.TerminalError("JobSet operator not installed, please install it first")
}

func refuseMisnamedJobSetObject(ctx context.Context, p *pass) error {
	configs, err := p.listIfServed(ctx, openshift.MustAPI("JobSetOperator"))
	for _, config := range configs {
		if config.GetName() != "cluster" {
			return engine.TerminalErrorf(
				"JobSetOperator CR found with name '%s' (expected 'cluster'), please ensure the CR is named 'cluster'", config.GetName())
		}
	}
	return err
}

// requireJobSetObject has no complaint while the operator itself is missing.
func requireJobSetObject(ctx context.Context, p *pass) error {
	version, err := p.OperatorVersion(ctx, "jobset-operator")
	if version == "" {
		return err
	}
	config, err := engine.Find(ctx, p.Client, kind("JobSetOperator"), "", "cluster")
	if config != nil || err != nil {
		return err
	}
	return engine.TerminalError("JobSetOperator CR with name 'cluster' not found, please create it first")
}

func refuseLlamaStack(ctx context.Context, p *pass) error {
	dsc, err := p.Singleton(ctx, api.DataScienceCluster)
	if dsc == nil || api.Text(dsc, "spec", "components", p.component.Replaces, "managementState") != string(common.Managed) {
		return err
	}
	return engine.TerminalError(
		"LlamaStackOperator is set to Managed, it has been deprecated, please set it to Removed before enabling OGX")
}

// refuseCodeFlare fails while a CodeFlare is left over. The failure is retried, since a kind that may not be served cannot be watched.
func refuseCodeFlare(ctx context.Context, p *pass) error {
	leftovers, err := p.listIfServed(ctx, openshift.CodeFlare)
	if len(leftovers) == 0 {
		return err
	}
	return errors.New("Failed upgrade: CodeFlare component is present in the cluster. " +
		"It must be uninstalled to proceed with Ray component upgrade.\n" +
		"To uninstall it, you should delete all RayClusters resources from the cluster, " +
		"delete the CodeFlare component resource and recreate the RayClusters.")
}

func requireDomain(ctx context.Context, p *pass) error {
	config, err := p.Singleton(ctx, api.GatewayConfig)
	if err != nil {
		return err
	}
	if config != nil && cmp.Or(api.Text(config, "status", "domain"), api.Text(config, "spec", "domain")) != "" {
		return nil
	}
	if _, err := p.ClusterDomain(ctx); err != nil {
		return fmt.Errorf("failed to set variable for url, section-title etc: error getting gateway domain: %w", err)
	}
	return nil
}

// A dependency is another operator, whose own object says how it is doing.
type dependency struct {
	kind     string
	severity string
	// trouble lists the conditions, as type=status, that count besides Degraded=True and Available=False.
	trouble []string
}

var (
	leaderWorkerSet = dependency{
		kind:     "LeaderWorkerSetOperator",
		severity: common.SeverityInfo,
		trouble:  []string{"TargetConfigControllerDegraded=True"},
	}
	jobSetOperator = dependency{
		kind:    "JobSetOperator",
		trouble: []string{"TargetConfigControllerDegraded=True", "JobSetOperatorStaticResourcesDegraded=True"},
	}
	kueueOperator = dependency{
		kind:    "Kueue",
		trouble: []string{"CertManagerAvailable=False"},
	}
)

func (d dependency) check(ctx context.Context, p *pass) error {
	items, err := d.troubles(ctx, p)
	if err != nil {
		return err
	}
	reportDependencies(p, items, d.severity)
	return nil
}

// expectHealthy is check as a precondition.
func (d dependency) expectHealthy(ctx context.Context, p *pass) error {
	items, err := d.troubles(ctx, p)
	if len(items) == 0 {
		return err
	}
	return degradedError(strings.Join(items, "; "))
}

// troubles describes each condition of the operator's objects that counts as trouble.
func (d dependency) troubles(ctx context.Context, p *pass) ([]string, error) {
	objects, err := p.listIfServed(ctx, openshift.MustAPI(d.kind))
	if err != nil {
		return nil, err
	}
	var items []string
	for _, obj := range objects {
		for _, c := range api.StatusOf(&obj).Conditions {
			state := c.Type + "=" + string(c.Status)
			if state != "Degraded=True" && state != "Available=False" && !slices.Contains(d.trouble, state) {
				continue
			}
			item := fmt.Sprintf("%s %s: %s", d.kind, obj.GetName(), state)
			if c.Reason != "" {
				item += " (" + c.Reason + ")"
			}
			if c.Message != "" {
				item += ": " + c.Message
			}
			items = append(items, item)
		}
	}
	return items, nil
}

func reportDependencies(p *pass, troubles []string, severity string) {
	if len(troubles) == 0 {
		p.SetTrue(dependenciesAvailable)
		return
	}
	p.Set(common.Condition{
		Type: dependenciesAvailable, Status: metav1.ConditionFalse, Severity: severity,
		Reason: "DependencyDegraded", Message: "Dependencies degraded: " + strings.Join(troubles, "; "),
	})
}

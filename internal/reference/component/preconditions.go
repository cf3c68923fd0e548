package component

import (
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
	if err != nil {
		return err
	}
	if version == "" {
		return engine.TerminalError("JobSet operator not installed, please install it first")
	}
	configs, err := p.listIfServed(ctx, openshift.MustAPI("JobSetOperator"))
	if err != nil {
		return err
	}
	if len(configs) == 0 {
		return engine.TerminalError("JobSetOperator CR with name 'cluster' not found, please create it first")
	}
	for _, config := range configs {
		if config.GetName() != "cluster" {
			return engine.TerminalErrorf(
				"JobSetOperator CR found with name '%s' (expected 'cluster'), please ensure the CR is named 'cluster'", config.GetName())
		}
	}
	return nil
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

func requireGateway(ctx context.Context, p *pass) error {
	namespace := p.specText("gatewayRef", "namespace")
	name := p.specText("gatewayRef", "name")
	gateway, err := engine.Find(ctx, p.Cache, kind("Gateway"), namespace, name)
	if gateway != nil || err != nil {
		return err
	}
	return engine.TerminalErrorf(
		"gateway %s/%s not found: the specified Gateway must exist before enabling ModelsAsService", namespace, name)
}

func requireDomain(ctx context.Context, p *pass) error {
	config, err := p.Singleton(ctx, api.GatewayConfig)
	if err != nil {
		return err
	}
	if config != nil && api.Text(config, "status", "domain") != "" {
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
	objects, err := p.listIfServed(ctx, openshift.MustAPI(d.kind))
	if err != nil {
		return err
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
	p.SetTrue(dependenciesAvailable)
	if len(items) > 0 {
		p.Set(common.Condition{
			Type: dependenciesAvailable, Status: metav1.ConditionFalse, Severity: d.severity,
			Reason: "DependencyDegraded", Message: "Dependencies degraded: " + strings.Join(items, "; "),
		})
	}
	return nil
}

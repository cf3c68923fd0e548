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

var withDependencies = []string{engine.DeploymentsAvailable, dependenciesAvailable}

func requireAPI(kind string, complaint engine.Unmet) step {
	return func(ctx context.Context, p *pass) error {
		served, err := p.Serves(ctx, openshift.MustAPI(kind))
		if served || err != nil {
			return err
		}
		return complaint
	}
}

// optional lists the objects of a kind that may not be served.
func (p *pass) optional(ctx context.Context, of openshift.API) ([]unstructured.Unstructured, error) {
	if served, err := p.Serves(ctx, of); !served {
		return nil, err
	}
	list := api.List(of.GVK())
	err := engine.IgnoreAbsent(p.Client.List(ctx, list))
	return list.Items, err
}

func requireJobSetOperator(ctx context.Context, p *pass) error {
	if version, err := p.OperatorVersion(ctx, "jobset-operator"); err != nil {
		return err
	} else if version == "" {
		return engine.Unmet("JobSet operator not installed, please install it first")
	}
	configs, err := p.optional(ctx, openshift.MustAPI("JobSetOperator"))
	if err != nil {
		return err
	}
	for _, config := range configs {
		if config.GetName() != "cluster" {
			return engine.Unmetf("JobSetOperator CR found with name '%s' (expected 'cluster'), please ensure the CR is named 'cluster'", config.GetName())
		}
	}
	if len(configs) == 0 {
		return engine.Unmet("JobSetOperator CR with name 'cluster' not found, please create it first")
	}
	return nil
}

// refuseCodeFlare's failure is retried, since a kind that may not be served cannot be watched.
func refuseCodeFlare(ctx context.Context, p *pass) error {
	leftovers, err := p.optional(ctx, openshift.CodeFlare)
	if len(leftovers) == 0 {
		return err
	}
	return errors.New("Failed upgrade: CodeFlare component is present in the cluster. It must be uninstalled to proceed with Ray component upgrade.\n" +
		"To uninstall it, you should delete all RayClusters resources from the cluster, delete the CodeFlare component resource and recreate the RayClusters.")
}

func requireGateway(ctx context.Context, p *pass) error {
	namespace, name := p.spec("gatewayRef", "namespace"), p.spec("gatewayRef", "name")
	gateway, err := engine.Find(ctx, p.Cache, kind("Gateway"), namespace, name)
	if gateway != nil || err != nil {
		return err
	}
	return engine.Unmetf("gateway %s/%s not found: the specified Gateway must exist before enabling ModelsAsService", namespace, name)
}

func requireDomain(ctx context.Context, p *pass) error {
	config, err := p.Only(ctx, api.GatewayConfig)
	if err != nil || config != nil && api.Text(config, "status", "domain") != "" {
		return err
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
	leaderWorkerSet = dependency{"LeaderWorkerSetOperator", common.SeverityInfo, []string{"TargetConfigControllerDegraded=True"}}
	jobSetOperator  = dependency{"JobSetOperator", "", []string{"TargetConfigControllerDegraded=True", "JobSetOperatorStaticResourcesDegraded=True"}}
	kueueOperator   = dependency{"Kueue", "", []string{"CertManagerAvailable=False"}}
)

func (d dependency) check(ctx context.Context, p *pass) error {
	objects, err := p.optional(ctx, openshift.MustAPI(d.kind))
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
	p.True(dependenciesAvailable)
	if len(items) > 0 {
		p.Set(common.Condition{
			Type: dependenciesAvailable, Status: metav1.ConditionFalse, Severity: d.severity,
			Reason: "DependencyDegraded", Message: "Dependencies degraded: " + strings.Join(items, "; "),
		})
	}
	return nil
}

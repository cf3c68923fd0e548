package component

import (
	"context"
	"fmt"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	llmAdvice        = "KserveLLMInferenceServiceDependencies"
	wideEPAdvice     = "KserveLLMInferenceServiceWideEPDependencies"
	autoscalerAdvice = "LLM-D-WVADependencies"

	noLLMLink    = "Warning: %s is not installed, LLMInferenceService cannot be used"
	noLLM        = "Warning: %s not installed, LLMInferenceService cannot be used"
	noWideEP     = "Warning: %s not installed, Wide Expert Parallelism with LLMInferenceService cannot be used"
	noAutoscaler = "Warning: %s not installed, WorkloadVariantAutoscaler cannot be used in Keda mode, ensure UWM is enabled for HPA"
)

// A product is an operator that counts as installed if a Subscription has a certain name.
type product struct{ subscription, title string }

var (
	connectivityLink = product{"rhcl-operator", "Red Hat Connectivity Link"}
	leaderWorkers    = product{"leader-worker-set", "LeaderWorkerSet"}
	certManager      = product{"openshift-cert-manager-operator", "cert-manager operator"}
	customAutoscaler = product{"openshift-custom-metrics-autoscaler-operator", "Custom Metrics Autoscaler"}
)

// An advice is a condition that says which products a feature lacks. It has no say in readiness.
type advice struct {
	condition string
	needs     []product
	// warning takes the titles of the missing products. Without it they are listed one by one, as a module's operator does.
	warning string
	// onlyWith, if set, is the dotted path of a stanza that must be Managed for the advice to be given.
	onlyWith string
}

var (
	adviseOnLLM = advise(
		advice{condition: llmAdvice, needs: []product{connectivityLink}, warning: noLLMLink},
		advice{condition: wideEPAdvice, needs: []product{connectivityLink, leaderWorkers}, warning: noWideEP},
	)
	adviseOnLLMWithCertManager = advise(
		advice{condition: llmAdvice, needs: []product{connectivityLink, certManager}, warning: noLLM},
		advice{condition: wideEPAdvice, needs: []product{connectivityLink, leaderWorkers, certManager}, warning: noWideEP},
	)
	adviseOnAutoscaler = advise(
		advice{condition: autoscalerAdvice, needs: []product{customAutoscaler}, warning: noAutoscaler, onlyWith: "kserve.wva"},
	)
	adviseOnServing = advise(
		advice{condition: llmAdvice, needs: []product{connectivityLink, certManager}},
		advice{condition: wideEPAdvice, needs: []product{leaderWorkers, connectivityLink.forWideEP(), certManager.forWideEP()}},
		advice{condition: autoscalerAdvice, needs: []product{customAutoscaler}, onlyWith: "wva"},
	)
)

func (p product) forWideEP() product { return product{p.subscription, p.title + " (Wide EP)"} }

func advise(all ...advice) step {
	return func(ctx context.Context, p *pass) error {
		subscriptions := api.List(api.Subscription)
		if err := p.Cache.List(ctx, subscriptions); err != nil {
			return err
		}
		subscribed := map[string]bool{}
		for _, subscription := range subscriptions.Items {
			subscribed[subscription.GetName()] = true
		}
		for _, one := range all {
			if one.onlyWith == "" || p.isManaged(one.onlyWith) {
				one.give(p, subscribed)
			}
		}
		return nil
	}
}

func (a advice) give(p *pass, subscribed map[string]bool) {
	var missing []string
	for _, need := range a.needs {
		if !subscribed[need.subscription] {
			missing = append(missing, need.title)
		}
	}
	switch {
	case len(missing) == 0:
		p.SetTrue(a.condition)
	case a.warning == "":
		p.SetFalseAsInfo(a.condition, engine.PreconditionFailed, strings.Join(missing, " not installed; ")+" not installed")
	default:
		p.SetFalseAsInfo(a.condition, "Subscription not found", fmt.Sprintf(a.warning, strings.Join(missing, " and ")))
	}
}

// Package component reconciles all the component kinds, as the release describes them. Stand-in Deployments take the operands' place.
package component

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/release"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

type pass struct {
	*engine.Pass
	component      release.Component
	namespace      string
	podAnnotations map[string]string
}

// Add adds a controller for each of the release's component kinds.
func Add(env *engine.Env) error {
	for _, component := range env.Release.Components {
		if component.Replaced {
			continue
		}
		if component.ProductName != "" && env.Flavour.Name == api.RHOAI.Name {
			component.Label = component.ProductName
			component.Deployments = []string{component.ProductName}
		}
		controller, err := newController(component)
		if err != nil {
			return err
		}
		if err := env.Add(controller); err != nil {
			return err
		}
	}
	return nil
}

func newController(component release.Component) (*engine.Controller, error) {
	controller := &engine.Controller{
		Kind:       component.GVK(),
		Dependents: []string{engine.DeploymentsAvailable},
		Owns:       []schema.GroupVersionKind{api.Deployment},
		Watches:    []engine.Watch{{Kind: api.DSCInitialization, Changes: engine.Edited}},
	}
	var preconditions, before, after []step
	for _, name := range slices.Concat(component.Preconditions, component.Steps) {
		named, known := namedSteps[name]
		if !known {
			return nil, fmt.Errorf("the description of %s names an unknown step %q", component.Kind, name)
		}
		switch {
		case slices.Contains(component.Preconditions, name):
			preconditions = append(preconditions, named.run)
		case named.last:
			after = append(after, named.run)
		default:
			before = append(before, named.run)
		}
		if named.decides != "" {
			controller.Dependents = append(controller.Dependents, named.decides)
		}
		controller.Owns = append(controller.Owns, named.owns...)
		controller.Watches = append(controller.Watches, named.watches...)
	}
	if len(preconditions) > 0 {
		before = slices.Insert(before, 0, checkTogether(preconditions))
		controller.Dependents = append(controller.Dependents, dependenciesAvailable)
	}
	// Argo's condition is listed ahead of the Deployments', and the others after it.
	if i := slices.Index(controller.Dependents, argoAvailable); i >= 0 {
		slices.Reverse(controller.Dependents[:i+1])
	}
	steps := slices.Concat(before, []step{deploy}, after)
	controller.Run = func(ctx context.Context, shared *engine.Pass) error {
		return run(ctx, &pass{Pass: shared, component: component}, steps)
	}
	return controller, nil
}

func run(ctx context.Context, p *pass, steps []step) (err error) {
	if p.component.Module {
		// A module's operator says which spec it has seen, whether or not that is ready.
		p.Status["observedGeneration"] = p.Object.GetGeneration()
	}
	p.namespace, err = p.ApplicationsNamespace(ctx)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if err := step(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func deploy(ctx context.Context, p *pass) error {
	if p.component.Ships != nil {
		p.Status["releases"] = p.component.Ships
	}
	if p.OutsideCache(p.namespace) {
		return engine.TerminalErrorf("unable to get: %s because of unknown namespace for the cache", p.namespace)
	}
	names := slices.Clone(p.component.Deployments)
	for _, part := range p.component.Parts {
		if p.isManaged(part.Key) {
			names = append(names, part.Deployment)
		}
	}
	for _, name := range names {
		deployment := engine.StandInDeployment(p.namespace, name, p.labels(), p.podAnnotations)
		engine.AddToSelector(deployment, p.component.Selects)
		if err := p.applyOperand(ctx, deployment); err != nil {
			return err
		}
	}
	for _, part := range p.component.Parts {
		if err := reportPart(ctx, p, part); err != nil {
			return err
		}
	}
	return p.CountDeployments(ctx, p.namespace)
}

// reportPart sets a part's condition, if it has one.
func reportPart(ctx context.Context, p *pass, part release.Part) error {
	if part.Condition == "" {
		return nil
	}
	if !p.isManaged(part.Key) {
		p.SetFalseAsInfo(part.Condition, "Removed", part.Key+" ManagementState is Removed")
		return nil
	}
	deployment, err := engine.Find(ctx, p.Cache, api.Deployment, p.namespace, part.Deployment)
	var readyReplicas int64
	if deployment != nil {
		readyReplicas, _, _ = unstructured.NestedInt64(deployment.Object, "status", "readyReplicas")
	}
	if readyReplicas == 0 {
		p.SetFalse(part.Condition, "NotReady", part.Key+" is Managed but deployments are not yet available")
		return err
	}
	message := part.Key + " is Managed and deployments are available"
	p.Set(common.Condition{Type: part.Condition, Status: metav1.ConditionTrue, Reason: "Ready", Message: message})
	return nil
}

// isManaged takes the dotted path of a stanza in the spec.
func (p *pass) isManaged(path string) bool {
	return p.specText(strings.Split(path+".managementState", ".")...) == string(common.Managed)
}

func (p *pass) labels() map[string]string {
	labels := map[string]string{"app.opendatahub.io/" + p.component.Label: "true"}
	if !p.component.NoPartOf {
		labels["app.kubernetes.io/part-of"] = p.component.Label
	}
	return labels
}

// applyOperand applies an object as if it came from the component's manifests.
func (p *pass) applyOperand(ctx context.Context, obj *unstructured.Unstructured) error {
	return p.Apply(ctx, engine.AddLabels(obj, p.labels()))
}

func (p *pass) configMap(name string, data map[string]string) *unstructured.Unstructured {
	return engine.Object(api.ConfigMap, p.namespace, name, engine.Fields{"data": data})
}

func (p *pass) specText(path ...string) string {
	return api.Text(p.Object, append([]string{"spec"}, path...)...)
}

// Package component reconciles all the component kinds, from one table. Stand-in Deployments take the operands' place.
package component

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// A step is a part of a component's pass.
type step func(context.Context, *pass) error

type pass struct {
	*engine.Pass
	behaviour
	namespace      string
	podAnnotations map[string]string
}

// Add adds a controller for each component kind.
func Add(env *engine.Env) error {
	for _, component := range api.Components {
		if err := env.Add(newController(component)); err != nil {
			return err
		}
	}
	return nil
}

func newController(component api.Component) *engine.Controller {
	b := behaviours[component.Kind]
	if b.dependents == nil {
		b.dependents = []string{engine.DeploymentsAvailable}
	}
	return &engine.Controller{
		Kind:       component.GVK(),
		Dependents: b.dependents,
		Owns:       append([]schema.GroupVersionKind{api.Deployment}, b.owns...),
		Watches:    append([]engine.Watch{{Kind: api.DSCInitialization, Changes: engine.Edited}}, b.watches...),
		Run:        b.run,
	}
}

func (b behaviour) run(ctx context.Context, common *engine.Pass) error {
	namespace, err := common.ApplicationsNamespace(ctx)
	if err != nil {
		return err
	}
	p := &pass{Pass: common, behaviour: b, namespace: namespace}
	for _, step := range slices.Concat(b.before, []step{deploy}, b.after) {
		if err := step(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func deploy(ctx context.Context, p *pass) error {
	if p.releases != nil {
		p.Status["releases"] = p.releases
	}
	if p.OutsideCache(p.namespace) {
		return engine.TerminalErrorf("unable to get: %s because of unknown namespace for the cache", p.namespace)
	}
	for _, name := range p.deployments {
		deployment := engine.StandInDeployment(p.namespace, name, p.labels(), p.podAnnotations)
		if err := p.applyOperand(ctx, deployment); err != nil {
			return err
		}
	}
	return p.CountDeployments(ctx, p.namespace)
}

func (b behaviour) labels() map[string]string {
	labels := map[string]string{"app.opendatahub.io/" + b.label: "true"}
	if !b.noPartOf {
		labels["app.kubernetes.io/part-of"] = b.label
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

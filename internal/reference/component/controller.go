// Package component reconciles all the component kinds, from one table. Stand-in Deployments take the operands' place.
package component

import (
	"context"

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
		b := behaviours[component.Kind]
		if b.dependents == nil {
			b.dependents = []string{engine.DeploymentsAvailable}
		}
		err := env.Add(&engine.Controller{
			Kind: component.GVK(), Dependents: b.dependents, Run: b.run,
			Owns:    append([]schema.GroupVersionKind{api.Deployment}, b.owns...),
			Watches: append([]engine.Watch{{Kind: api.DSCInitialization, When: engine.Edited}}, b.watches...),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b behaviour) run(ctx context.Context, common *engine.Pass) (err error) {
	p := &pass{Pass: common, behaviour: b}
	if p.namespace, err = p.ApplicationsNamespace(ctx); err != nil {
		return err
	}
	for _, steps := range [][]step{b.before, {deploy}, b.after} {
		for _, step := range steps {
			if err := step(ctx, p); err != nil {
				return err
			}
		}
	}
	return nil
}

func deploy(ctx context.Context, p *pass) error {
	if p.releases != nil {
		p.Status["releases"] = p.releases
	}
	if p.Blind(p.namespace) {
		return engine.Unmetf("unable to get: %s because of unknown namespace for the cache", p.namespace)
	}
	for _, name := range p.deployments {
		if err := p.render(ctx, engine.StandIn(p.namespace, name, p.labels(), p.podAnnotations)); err != nil {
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

// render applies an object as if it came from the component's manifests.
func (p *pass) render(ctx context.Context, obj *unstructured.Unstructured) error {
	return p.Apply(ctx, engine.Label(obj, p.labels()))
}

func (p *pass) configMap(name string, data map[string]string) *unstructured.Unstructured {
	return engine.Object(api.ConfigMap, p.namespace, name, engine.Fields{"data": data})
}

func (p *pass) spec(path ...string) string {
	return api.Text(p.Object, append([]string{"spec"}, path...)...)
}

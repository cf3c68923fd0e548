package release

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Modules is the capability of a release whose operator hands components to operators of their own.
const Modules Capability = "modules"

// ComponentKeyed returns the component that has this key under spec.components.
func (r *Release) ComponentKeyed(key string) (Component, error) {
	var keys []string
	for _, component := range r.Components {
		if component.Key == "" {
			continue
		}
		if component.Key == key {
			return component, nil
		}
		keys = append(keys, component.Key)
	}
	return Component{}, fmt.Errorf("release %s has no component %q: choose from %s", r.Name, key, strings.Join(keys, ", "))
}

// Replacing returns the release for a reference that leaves the component of one kind, with its webhooks, to someone else's module.
func (r *Release) Replacing(kind string) *Release {
	rest := *r
	rest.Components = slices.Clone(r.Components)
	rest.Webhooks = maps.Clone(r.Webhooks)
	for i, component := range r.Components {
		if component.Kind != kind {
			continue
		}
		rest.Components[i].Module = true
		rest.Components[i].Replaced = true
		for _, name := range component.Webhooks {
			delete(rest.Webhooks, name)
		}
	}
	return &rest
}

package release_test

import (
	"testing"

	"github.com/odhsim/odhsim/internal/release"
)

func TestAReplacedComponentTakesItsWebhooksAlong(t *testing.T) {
	for _, r := range release.All() {
		for _, component := range r.Components {
			before := len(r.Webhooks)
			rest := r.Replacing(component.Kind)
			if len(r.Webhooks) != before || len(rest.Webhooks) != before-len(component.Webhooks) {
				t.Errorf("%s: replacing %s leaves %d of %d webhooks", r.Name, component.Kind, len(rest.Webhooks), before)
			}
			for i, other := range rest.Components {
				if other.Replaced != (other.Kind == component.Kind) || r.Components[i].Replaced {
					t.Errorf("%s: replacing %s marks %s wrongly", r.Name, component.Kind, other.Kind)
				}
			}
		}
	}
}

package openshift

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/odhsim/odhsim/internal/api"
)

func TestTheServiceCALeavesAProgramItsOwnBundle(t *testing.T) {
	ca := ServiceCA{
		Bundle:     []byte("ours\n"),
		HasProgram: func(_ context.Context, service client.ObjectKey) (bool, error) { return service.Name == "real", nil },
	}
	for _, row := range []struct {
		service, has string
		asked        bool
		want         string
	}{
		{"played", "", false, "ours\n"},
		{"played", "theirs\n", false, "ours\ntheirs\n"},
		{"played", "ours\ntheirs\n", false, ""},
		{"real", "", false, "ours\n"},
		{"real", "theirs\n", false, ""},
		{"real", "theirs\n", true, "ours\n"},
	} {
		config := clientConfig{Service: &admissionregistrationv1.ServiceReference{Name: row.service}, CABundle: []byte(row.has)}
		got, err := ca.bundleFor(t.Context(), config, row.asked)
		if err != nil || string(got) != row.want {
			t.Errorf("%+v gives %q, %v", row, got, err)
		}
	}
}

func TestOnlyAWebhookBehindAServiceGetsTheBundle(t *testing.T) {
	g := NewWithT(t)
	obj := api.Object(ValidatingWebhooks, "", "a")
	obj.Object["webhooks"] = []any{
		map[string]any{"name": "url", "clientConfig": map[string]any{"url": "https://example.test"}},
		map[string]any{"name": "service", "clientConfig": map[string]any{"service": map[string]any{"name": "s"}}},
	}
	c := fake.NewClientBuilder().WithObjects(obj).Build()
	ca := ServiceCA{Bundle: []byte("ca")}
	// The second call must write nothing, or the controller would never stop.
	g.Expect(ca.inject(t.Context(), c, obj)).To(Succeed())
	written := obj.GetResourceVersion()
	g.Expect(ca.inject(t.Context(), c, obj)).To(Succeed())

	var stored admissionregistrationv1.ValidatingWebhookConfiguration
	g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(obj), &stored)).To(Succeed())
	g.Expect(stored.ResourceVersion).To(Equal(written))
	g.Expect(stored.Webhooks[0].ClientConfig.CABundle).To(BeEmpty())
	g.Expect(stored.Webhooks[1].ClientConfig.CABundle).To(BeEquivalentTo("ca"))
}

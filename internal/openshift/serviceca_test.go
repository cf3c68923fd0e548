package openshift

import (
	"context"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

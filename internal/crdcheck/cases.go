package crdcheck

import (
	"context"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
)

const (
	// Suite is the name that the cases are grouped under.
	Suite = "Served CRDs"
	// Tag selects them.
	Tag = "@crds"
)

// ID is that of the case about a kind.
func ID(kind string) string { return "crd/" + kind }

// Name is that of the case about a kind.
func Name(kind string) string { return kind + " is served as published" }

// Cases compares each of the five CRDs. Only a breaking change fails; the others are listed in the message.
func Cases(ctx context.Context, cluster *testbed.Info) ([]reports.Case, error) {
	published, err := Published(cluster.Target.Flavour)
	var cases []reports.Case
	for _, ours := range published {
		kind := ours.Spec.Names.Kind
		c := reports.Case{ID: ID(kind), Kind: kind, Suite: Suite, Name: Name(kind), Tags: []string{Tag}, Outcome: reports.Passed}
		served := &apiextensionsv1.CustomResourceDefinition{}
		switch err := cluster.Client.Get(ctx, client.ObjectKey{Name: ours.Name}, served); {
		case cluster.Target.Kind == testbed.Existing && !slices.Contains(cluster.Target.Implements, api.ProjectOf(ours.Spec.Group)), apierrors.IsForbidden(err):
			c.Outcome, c.Message = reports.Skipped, "the cluster does not have this CRD, or does not show it"
		case apierrors.IsNotFound(err):
			c.Outcome, c.Message = reports.Failed, "breaking: the CRD is missing"
		case err != nil:
			return cases, err
		default:
			describe(&c, Compare(ours, served))
		}
		cases = append(cases, c)
	}
	return cases, err
}

func describe(c *reports.Case, changes []Change) {
	var breaking, compatible []string
	for _, change := range changes {
		if change.Breaking {
			c.Outcome, breaking = reports.Failed, append(breaking, change.String())
		} else {
			compatible = append(compatible, change.String())
		}
	}
	c.Message = strings.Join(append(breaking, compatible...), "\n")
}

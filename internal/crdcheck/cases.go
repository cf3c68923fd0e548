package crdcheck

import (
	"context"
	"fmt"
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
	published, err := Published(cluster.Release, cluster.Target.Flavour)
	if err != nil {
		return nil, fmt.Errorf("loading the published CRDs: %w", err)
	}
	var cases []reports.Case
	for _, crd := range published {
		kind := crd.Spec.Names.Kind
		c := reports.Case{ID: ID(kind), Kind: kind, Suite: Suite, Name: Name(kind), Tags: []string{Tag}}
		implemented := slices.Contains(cluster.Target.Implements, api.ProjectOf(crd.Spec.Group))
		notExpected := cluster.Target.Kind == testbed.Existing && !implemented
		served := &apiextensionsv1.CustomResourceDefinition{}
		err := cluster.Client.Get(ctx, client.ObjectKey{Name: crd.Name}, served)
		switch {
		case notExpected, apierrors.IsForbidden(err):
			c.Outcome = reports.Skipped
			c.Message = "the cluster does not have this CRD, or does not show it"
		case apierrors.IsNotFound(err):
			c.Outcome = reports.Failed
			c.Message = "breaking: the CRD is missing"
		case err != nil:
			return cases, fmt.Errorf("reading the served CRD %s: %w", crd.Name, err)
		default:
			c.Outcome, c.Message = judge(Compare(crd, served))
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// judge returns the outcome of a CRD's changes, and a message that lists the breaking ones first.
func judge(changes []Change) (reports.Outcome, string) {
	var breaking, compatible []string
	for _, change := range changes {
		if change.Breaking {
			breaking = append(breaking, change.String())
		} else {
			compatible = append(compatible, change.String())
		}
	}
	message := strings.Join(slices.Concat(breaking, compatible), "\n")
	if len(breaking) > 0 {
		return reports.Failed, message
	}
	return reports.Passed, message
}

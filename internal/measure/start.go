package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/release"
)

// starts is odd, so that one of them is the median. That is never the first, which has no snapshot to start from.
const starts = 9

// start compares the time to start a cluster with that of a stock envtest that has the same five CRDs.
func (s speedTest) start(ctx context.Context) ([]comparison, error) {
	crds, err := crdcheck.Published(release.Baseline(), api.ODH)
	if err != nil {
		return nil, fmt.Errorf("loading the CRDs: %w", err)
	}
	var stock []float64
	times := map[program][]float64{}
	for range starts {
		seconds, err := s.startEnvtest(crds)
		if err != nil {
			return nil, fmt.Errorf("running stock envtest: %w", err)
		}
		stock = append(stock, seconds)
		for _, p := range []program{s.released, s.today} {
			began := time.Now()
			err := p.whileUp(ctx, nil, func(string) error {
				times[p] = append(times[p], time.Since(began).Seconds())
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return []comparison{{
		measure:  "`odhsim up` until usable, beside stock envtest with five CRDs",
		unit:     "%.2f s",
		stock:    median(stock),
		released: median(times[s.released]),
		today:    median(times[s.today]),
		atMost:   0.75,
	}}, nil
}

func (s speedTest) startEnvtest(crds []*apiextensionsv1.CustomResourceDefinition) (seconds float64, err error) {
	environment := &envtest.Environment{BinaryAssetsDirectory: s.stockAssets, UseExistingCluster: new(false)}
	for _, crd := range crds {
		environment.CRDs = append(environment.CRDs, crd.DeepCopy())
	}
	began := time.Now()
	_, err = environment.Start()
	seconds = time.Since(began).Seconds()
	return seconds, errors.Join(err, environment.Stop())
}

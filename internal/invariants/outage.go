package invariants

import (
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/testbed"
)

const (
	// probeName is the one object of ours whose writes fail in an outage, which tells us that it has begun.
	probeName = "odhsim-outage-probe"
	probePoll = 10 * time.Millisecond
)

// outageWebhook makes the operators' writes fail, since it cannot be reached.
func outageWebhook() *unstructured.Unstructured {
	everything := []any{"*"}
	allRequests := fields{"apiGroups": everything, "apiVersions": everything, "resources": []any{"*/*"}, "operations": everything}
	webhook := api.Object(openshift.ValidatingWebhooks, "", "odhsim-outage")
	webhook.Object["webhooks"] = []any{fields{
		"name":                    "outage.odhsim.test",
		"sideEffects":             "None",
		"admissionReviewVersions": []any{"v1"},
		"clientConfig":            fields{"service": fields{"namespace": "default", "name": "nothing"}},
		"rules":                   []any{allRequests},
		"matchConditions": []any{fields{
			"name":       "operators",
			"expression": "'system:serviceaccounts' in request.userInfo.groups || has(request.name) && request.name == '" + probeName + "'",
		}},
	}}
	return webhook
}

// duringOutage does work while the target's writes fail, and reports whether one of them did.
func (t *trial) duringOutage(ctx context.Context, work func() error) (disturbed bool, err error) {
	webhook := outageWebhook()
	if err := t.Do(ctx, testbed.Request{Verb: testbed.Create, Object: webhook}).Err; err != nil {
		return false, fmt.Errorf("beginning the outage: %w", err)
	}
	if err := t.awaitOutage(ctx, true); err != nil {
		return false, err
	}
	untilFailure, noteFailure := context.WithCancel(ctx)
	defer noteFailure()
	stopObserving := t.cluster.Plane.Audit.Observe(func(request controlplane.Request) {
		if t.cluster.Operators.IsFromTarget(request) && request.IsWrite() && request.Code == http.StatusInternalServerError {
			noteFailure()
		}
	})
	defer stopObserving()
	if err := work(); err != nil {
		return false, err
	}
	// This ends early, with an error, at the target's first failed write.
	disturbed = t.WaitForSilence(untilFailure, testbed.SlowStart) != nil
	// Retries back off, so the target soon seems idle; it then needs as long again to try once more.
	if err := t.WaitForSilence(ctx, testbed.BetweenRetries); err != nil {
		return false, fmt.Errorf("waiting for the target to back off: %w", err)
	}
	if err := t.Do(ctx, testbed.Request{Verb: testbed.Delete, Object: webhook}).Err; err != nil {
		return false, fmt.Errorf("ending the outage: %w", err)
	}
	if err := t.awaitOutage(ctx, false); err != nil {
		return false, err
	}
	return disturbed, t.WaitForSilence(ctx, testbed.SlowStart)
}

// awaitOutage polls, since the moment at which the API server takes up a webhook cannot be watched.
func (t *trial) awaitOutage(ctx context.Context, wanted bool) error {
	probe := testbed.Request{Verb: testbed.Create, Object: api.Object(api.ConfigMap, t.Namespace, probeName), DryRun: true}
	err := wait.PollUntilContextTimeout(ctx, probePoll, t.Target.Timeout, true, func(ctx context.Context) (bool, error) {
		return apierrors.IsInternalError(t.Do(ctx, probe).Err) == wanted, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the API server to begin or end an outage: %w", err)
	}
	return nil
}

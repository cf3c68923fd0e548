//go:build thorough

package faults

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

const strayDeployment = `{"metadata": {"name": "stray", "labels": {"platform.opendatahub.io/part-of": "dashboard"}},
"spec": {"replicas": 0, "selector": {"matchLabels": {"a": "b"}},
"template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "c", "image": "example.test/c"}]}}}}`

// leaveStray has the operator create a Deployment that belongs to no component that is on.
func leaveStray(like *http.Request, next http.RoundTripper) {
	request := withBody(like, []byte(strayDeployment))
	request.Method = http.MethodPost
	request.URL.Path = "/apis/apps/v1/namespaces/opendatahub/deployments"
	request.URL.RawQuery = ""
	request.Header.Set("Content-Type", "application/json")
	if response, err := next.RoundTrip(request); err == nil {
		_ = response.Body.Close()
	}
}

func strayAtStart(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	leaveStray(r, next)
	return next.RoundTrip(r)
}

// strayOnce leaves a stray the first time only, which is while the previous release runs.
func strayOnce() meddling {
	var done atomic.Bool
	return func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if !done.Swap(true) {
			leaveStray(r, next)
		}
		return next.RoundTrip(r)
	}
}

func strayAfterAFailedWrite() meddling {
	var failed atomic.Bool
	return func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if err == nil && response.StatusCode == http.StatusInternalServerError {
			failed.Store(true)
		} else if err == nil && response.StatusCode < http.StatusMultipleChoices && failed.Swap(false) {
			leaveStray(r, next)
		}
		return response, err
	}
}

// A breach is one way to break an invariant: a known defect, or a seeded fault.
type breach struct {
	kind, writes string
	defect       defects.ID
	fault        simulated.Faults
	// sound are other writes, which keep the invariant, for a breach that cannot be switched off.
	sound string
}

func create(version, spec string) string {
	return "{verb: create, version: " + version + ", body: {spec: " + spec + "}}"
}

func update(spec string) string { return ", {verb: update, version: v2, body: {spec: " + spec + "}}" }

const (
	dsc          = "DataScienceCluster"
	dsci         = "DSCInitialization"
	rayOn        = "{components: {ray: {managementState: Managed}}}"
	kueueManaged = "{components: {kueue: {managementState: Managed}}}"
	entry        = `{verificationStatus: "True", verificationStage: Done, lastTransitionTime: "2026-01-01T00:00:00Z"}`
)

var keepsComponents = on(`^DELETE .*components.platform`, swallow)

var breaches = map[string]breach{
	"rules-evaluate": {kind: dsci, writes: create("v2", "{monitoring: {alerting: {}}}"), sound: create("v2", "{monitoring: {}}")},
	"immutable-fields": {
		kind:   dsci,
		writes: create("v2", "{monitoring: {namespace: a}}") + update("{}") + update("{monitoring: {namespace: b}}"),
		sound:  create("v2", "{monitoring: {namespace: a}}") + update("{}") + update("{monitoring: {namespace: a}}"),
	},
	// The real kind has a webhook, which tier 1 knows nothing of.
	"tiers-agree":    {kind: dsc, writes: create("v1", kueueManaged), sound: create("v1", rayOn)},
	"versions-agree": {kind: dsc, writes: create("v2", kueueManaged), defect: defects.KueueManagedAdmitted},
	"round-trip": {
		kind: "PreflightValidation",
		writes: create("v1beta2", "{kernelVersion: a}") +
			", {verb: patch, version: v1beta1, status: true, " +
			"body: {status: {crStatuses: {bare: " + entry + ", team/driver: " + entry + "}}}}",
		defect: defects.V1beta1LosesEntries,
	},
	"older-clients": {
		kind: dsc, writes: create("v2", "{components: {trainer: {managementState: Managed}}}"), defect: defects.V1WriteDropsComponents,
	},
	"reads-back": {
		kind: dsci, writes: create("v2", "{monitoring: {traces: {storage: {retention: 90d}}}}"), defect: defects.UnreadableAdmitted,
	},
	"valid-pod": {
		kind:   "HardwareProfile",
		writes: create("v1", "{identifiers: [{displayName: G, identifier: nvidia.com/gpu, minCount: 1, defaultCount: 1, maxCount: 4}]}"),
		defect: defects.InvalidInjection,
	},
	"transition-times":    {kind: dsc, writes: create("v2", "{}"), defect: defects.TransitionTimeMoves},
	"reconciles":          {kind: dsc, writes: create("v2", rayOn), fault: on(writes+`/datascienceclusters/.*/status`, swallow)},
	"same-end-state":      {kind: dsc, writes: create("v2", rayOn) + update("{}"), fault: keepsComponents},
	"rollback":            {kind: dsc, writes: create("v2", "{}") + update(rayOn), fault: keepsComponents},
	"like-the-reference":  {kind: dsc, writes: create("v2", rayOn) + update("{}"), fault: keepsComponents},
	"survives-restart":    {kind: dsc, writes: create("v2", rayOn), fault: on(`^GET .*/datascienceclusters\?.*watch=true`, strayAtStart)},
	"upgrades-like-fresh": {kind: dsc, writes: create("v2", rayOn), fault: on(`^POST .*/hardwareprofiles`, strayOnce())},
	"survives-api-errors": {kind: dsc, writes: create("v2", rayOn), fault: on(writes, strayAfterAFailedWrite())},
}

func TestEachInvariantFailsWhenItIsBrokenAndOnlyThen(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	var fault atomic.Pointer[simulated.Faults]
	fault.Store(&simulated.Faults{})
	currentFault := func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if intercept := fault.Load().Intercept; intercept != nil {
				return intercept(next).RoundTrip(r)
			}
			return next.RoundTrip(r)
		})
	}
	cluster, err := launch.Simulated(t.Context(), launch.Options{Defects: "none", Faults: simulated.Faults{Intercept: currentFault}})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	defer func() { _ = cluster.Stop() }()

	for _, invariant := range invariants.All {
		t.Run(invariant.Name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(breaches).To(HaveKey(invariant.Name))
			b := breaches[invariant.Name]
			check := func(writes string) reports.Case {
				step := `Then the invariant "` + invariant.Name + `" holds for these writes to the ` + b.kind + " [" + writes + "]"
				parsed, err := suite.Parse("f", []byte(strings.Join([]string{"Feature: F", "Scenario: S", step}, "\n")))
				g.Expect(err).NotTo(HaveOccurred())
				c, err := suite.Runner{}.Run(t.Context(), cluster, parsed[0])
				g.Expect(err).NotTo(HaveOccurred())
				return c
			}
			if b.sound == "" {
				b.sound = b.writes
			}
			kept := check(b.sound)
			g.Expect(kept.Outcome).To(Equal(reports.Passed), kept.Message)

			cluster.SetDefects(b.defect)
			fault.Store(&b.fault)
			broken := check(b.writes)
			cluster.SetDefects()
			fault.Store(&simulated.Faults{})
			g.Expect(broken.Outcome).To(Equal(reports.Failed), broken.Message)
			t.Log(broken.Message)
		})
	}
}

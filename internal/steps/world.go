package steps

import (
	"context"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	certutil "k8s.io/client-go/util/cert"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// A World is the state of one scenario.
type World struct {
	*testbed.Session
	// simulator is nil on an existing cluster, where the steps that need it are not run.
	simulator *simulator
	// Excuses are the defects whose symptoms may make a step fail.
	Excuses []defects.ID

	started   time.Time
	timeout   time.Duration
	variables map[string]string
	response  *testbed.Response
	// unjudged is set while no step has looked at the answer to a request that was allowed to fail.
	unjudged bool
	images   map[string]*registry.Image
	history  *history

	// written holds the facts of all the scenario's writes, and lastWritten those of the last.
	written, lastWritten []defects.Fact
	// answeredAbout is the kind that the response is about, and lookedAt the kind that was last judged.
	answeredAbout, lookedAt string

	// subject is the object that the last expectation saw, and timeline how conditions have changed meanwhile.
	subject  *unstructured.Unstructured
	timeline []reports.Change
}

// Certificate returns one in PEM, the same on every call.
var Certificate = sync.OnceValue(func() string {
	chain, _, _ := certutil.GenerateSelfSignedCertKey("example.test", nil, nil)
	block, _ := pem.Decode(chain)
	return strings.TrimSpace(string(pem.EncodeToMemory(block)))
})

// Variables says what each built-in $(name) holds.
var Variables = [][2]string{
	{"namespace", "The scenario's own namespace, where objects go by default"},
	{"unique", "A name that no other scenario uses"},
	{"applications", "The flavour's applications namespace"},
	{"monitoring", "Its monitoring namespace"},
	{"workbenches", "Its workbench namespace"},
	{"registries", "Its model registries namespace"},
	{"admins", "Its administrators' group"},
	{"product", "Its name in status.release"},
	{"operator", "The name of its OLM Operator"},
	{"release", "The version of the Open Data Hub operator"},
	{"domain", "The cluster's ingress domain"},
	{"kernel", "The kernel that nodes have by default"},
	{"registry", "The address of the simulator's image registry"},
	{"certificate", "A certificate, in PEM"},
}

// NewWorld starts a scenario on a cluster.
func NewWorld(ctx context.Context, cluster testbed.Cluster) (*World, error) {
	session, err := cluster.NewSession(ctx)
	if err != nil {
		return nil, err
	}
	flavour := session.Target.Flavour
	w := &World{Session: session, started: time.Now(), timeout: session.Target.Timeout, images: map[string]*registry.Image{}, variables: map[string]string{
		"namespace": session.Namespace, "unique": "u" + rand.String(7), "release": session.PlatformRelease,
		"applications": flavour.ApplicationsNamespace, "monitoring": flavour.MonitoringNamespace, "workbenches": flavour.WorkbenchNamespace,
		"registries": flavour.RegistriesNamespace, "admins": flavour.AdminGroup, "product": flavour.Product,
		"operator": flavour.Package + "." + flavour.OperatorNamespace, "kernel": session.Kernel, "certificate": Certificate(),
		"domain": openshift.Domain, "registry": "127.0.0.1:1",
	}}
	if simulation, isSimulated := cluster.(*simulated.Cluster); isSimulated {
		w.simulator = newSimulator(simulation)
		w.variables["registry"] = simulation.Registry.Host
	} else if ingresses, _ := (await.Query{Kind: openshift.MustAPI("Ingress").GVK(), Name: "cluster"}).List(ctx, w.Client); len(ingresses.Items) > 0 {
		w.variables["domain"] = api.Text(&ingresses.Items[0], "spec", "domain")
	}
	return w, nil
}

// ErrNeedsSimulator is the reason that a scenario is skipped on an existing cluster.
const ErrNeedsSimulator = testbed.Unavailable("it needs the simulator")

// Run performs one step.
func (w *World) Run(ctx context.Context, call Call) error {
	if call.Simulated && w.simulator == nil {
		return ErrNeedsSimulator
	}
	a := args{call, w.variables}
	if err := a.checkVariables(); err != nil {
		return err
	}
	// No single request may hang a scenario, even if a webhook does.
	ctx, cancel := context.WithTimeout(ctx, 3*w.timeout)
	defer cancel()
	return call.run(ctx, w, a)
}

// Finish complains if the scenario ended on a request whose answer nothing has judged.
func (w *World) Finish() error {
	if w.unjudged && w.response.Err != nil {
		return fmt.Errorf("no step judged this refusal: %w", w.response.Err)
	}
	return nil
}

// Close undoes the scenario.
func (w *World) Close(ctx context.Context) error {
	if w.history != nil {
		w.history.stop()
	}
	return w.Session.Close(ctx)
}

// expect checks a query "still": until the target has settled; "already": once; or else eventually.
func (w *World) expect(ctx context.Context, when string, query await.Query, check await.Check) error {
	w.lookedAt = query.Kind.Kind
	var showsSymptom atomic.Bool
	noting := func(objects []unstructured.Unstructured) error {
		w.note(objects)
		complaint := check(objects)
		showsSymptom.Store(complaint != nil && len(w.Explain(complaint)) > 0)
		return complaint
	}
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	switch when {
	case "already":
		return await.Now(ctx, w.Client, query, noting)
	case "still":
		settled := make(chan struct{})
		go func() {
			// A target that never rests is watched for half the time-out.
			quiet, stop := context.WithTimeout(ctx, w.timeout/2)
			defer stop()
			_ = w.WaitForSilence(quiet, testbed.Done)
			close(settled)
		}()
		return await.Throughout(ctx, w.Client, query, noting, settled)
	}
	if len(w.Excuses) > 0 && w.simulator != nil {
		// An idle target that shows an expected symptom will not do better by the time-out.
		go func() {
			defer cancel()
			for w.WaitForSilence(ctx, testbed.GivingUp) == nil {
				if showsSymptom.Load() {
					return
				}
			}
		}()
	}
	return await.Until(ctx, w.Client, query, noting)
}

const changesKept = 200

func (w *World) note(objects []unstructured.Unstructured) {
	if w.subject = nil; len(objects) == 0 {
		return
	}
	w.subject = &objects[0]
	name := w.subject.GetKind() + " " + w.subject.GetName()
	for _, condition := range api.StatusOf(w.subject).Conditions {
		change := reports.Change{Object: name, Type: condition.Type, Status: string(condition.Status), Reason: condition.Reason}
		for _, earlier := range slices.Backward(w.timeline) {
			if earlier.Object == name && earlier.Type == change.Type {
				change.Seconds = earlier.Seconds
				if earlier == change {
					change.Type = ""
				}
				break
			}
		}
		if change.Type != "" && condition.Severity == "" && len(w.timeline) < changesKept {
			change.Seconds = time.Since(w.started).Seconds()
			w.timeline = append(w.timeline, change)
		}
	}
}

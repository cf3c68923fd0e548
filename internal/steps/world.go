package steps

import (
	"context"
	"encoding/pem"
	"fmt"
	"strings"
	"sync"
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
	"github.com/odhsim/odhsim/internal/testbed/existing"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// A World is the state of one scenario.
type World struct {
	*testbed.Session
	// simulator is nil on an existing cluster that is not odhsim's own, where the steps that need it are not run.
	simulator *simulator
	// Excuses are the defects whose symptoms may make a step fail.
	Excuses []defects.ID
	// StartsModules has the module that admits a workload brought up before the first write of one.
	StartsModules  bool
	startedModules []string

	started   time.Time
	timeout   time.Duration
	variables map[string]string
	response  *testbed.Response
	// unjudged is set while no step has looked at the answer to a request that was allowed to fail.
	unjudged  bool
	images    map[string]*registry.Image
	recording *recording
	module    *moduleRun

	// written holds the facts of all the scenario's writes, and lastWritten those of the last.
	written, lastWritten []defects.Fact
	// responseKind is the kind that the response is about, and judgedKind the kind that was last judged.
	responseKind, judgedKind string

	// lastQuery selects what was last written or looked at.
	lastQuery await.Query
	// lastObject is the object that the last expectation saw, and timeline how conditions have changed meanwhile.
	lastObject *unstructured.Unstructured
	timeline   []reports.Change
}

// Certificate returns a self-signed certificate in PEM, the same on every call.
var Certificate = sync.OnceValue(func() string {
	chain, _, _ := certutil.GenerateSelfSignedCertKey("example.test", nil, nil)
	block, _ := pem.Decode(chain)
	return strings.TrimSpace(string(pem.EncodeToMemory(block)))
})

// builtInVariables says what each built-in $(name) holds.
var builtInVariables = []struct{ name, holds string }{
	{"namespace", "The scenario's own namespace, where objects go by default"},
	{"unique", "A name that no other scenario uses"},
	{"applications", "The flavour's applications namespace"},
	{"monitoring", "Its monitoring namespace"},
	{"workbenches", "Its workbench namespace"},
	{"registries", "Its model registries namespace"},
	{"admins", "Its administrators' group"},
	{"product", "Its name in status.release"},
	{"operator", "The name of its OLM Operator"},
	{"home", "The namespace that its operator runs in"},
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
	w := &World{
		Session:   session,
		started:   time.Now(),
		timeout:   session.Target.Timeout,
		images:    map[string]*registry.Image{},
		variables: initialVariables(session),
	}
	if simulation, isSimulated := cluster.(*simulated.Cluster); isSimulated {
		w.simulator = newSimulator(simulation)
		w.variables["registry"] = simulation.Registry.Host
		return w, nil
	}
	if lease := existing.LeaseOf(cluster); lease != nil {
		w.simulator = simulatorUnderUp(lease, session.Namespace)
		w.variables["registry"] = lease.Registry
	}
	// An existing cluster has its own domain. If that cannot be read, the default stays.
	ingresses, _ := await.Query{Kind: openshift.MustAPI("Ingress").GVK(), Name: "cluster"}.List(ctx, w.Client)
	if len(ingresses.Items) > 0 {
		w.variables["domain"] = api.Text(&ingresses.Items[0], "spec", "domain")
	}
	return w, nil
}

func initialVariables(session *testbed.Session) map[string]string {
	flavour := session.Target.Flavour
	return map[string]string{
		"namespace":    session.Namespace,
		"unique":       "u" + rand.String(7),
		"applications": flavour.ApplicationsNamespace,
		"monitoring":   flavour.MonitoringNamespace,
		"workbenches":  flavour.WorkbenchNamespace,
		"registries":   flavour.RegistriesNamespace,
		"admins":       flavour.AdminGroup,
		"product":      flavour.Product,
		"operator":     flavour.Package + "." + flavour.OperatorNamespace,
		"home":         flavour.OperatorNamespace,
		"release":      session.PlatformRelease,
		"domain":       openshift.Domain,
		"kernel":       session.Kernel,
		// Only the simulator has a registry. Elsewhere this is an address at which nothing listens.
		"registry":    "127.0.0.1:1",
		"certificate": Certificate(),
	}
}

// Run performs one step.
func (w *World) Run(ctx context.Context, call Call) error {
	if err := call.unavailableWith(w.simulator); err != nil {
		return err
	}
	a := args{Call: call, variables: w.variables}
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
	w.stopRecording()
	w.stopWatchingModule()
	return w.Session.Close(ctx)
}

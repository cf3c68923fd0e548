// Package addons plays the prerequisite operators. Each one acts only while the Deployment that OLM made for it has a ready
// pod, so a cluster without it pays nothing, and scaling it to zero silences it.
package addons

import (
	"context"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/install"
)

// MadeForLabel is on each object that the operators create. It holds the kind of the object that asked for it.
const MadeForLabel = "odhsim.io/made-for"

// MadeKinds are the kinds that the operators create.
var MadeKinds = []schema.GroupVersionKind{api.Deployment, statefulSet, serviceKind, api.Kind("v1", "PersistentVolume")}

// A duty is one controller of an operator.
type duty interface {
	addTo(manager.Manager) error
}

// duties says what each operator does, by its package. The others only exist.
var duties = map[string][]duty{
	"job-set":                        {configuration{"JobSetOperator"}},
	"kueue-operator":                 {configuration{"Kueue"}},
	"leader-worker-set":              {configuration{"LeaderWorkerSetOperator"}},
	"opentelemetry-product":          {collector},
	"tempo-product":                  {tempoMonolithic, tempoStack},
	"cluster-observability-operator": {monitoringStack, thanosQuerier, perses},
	"servicemeshoperator3":           {gateways{}, gatewayServices{}},
	"lvms-operator":                  {volumes{}},
}

// A supervisor starts and stops the operators. Only its one controller uses it, a pass at a time.
type supervisor struct {
	parent manager.Manager
	log    io.Writer
	// running holds the function that stops each running operator, by its package.
	running map[string]func()
}

// AddSupervisor adds the controller that runs the operators, until mgr stops.
func AddSupervisor(mgr manager.Manager, log io.Writer) error {
	s := &supervisor{parent: mgr, log: log, running: map[string]func(){}}
	toPackage := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, deployment client.Object) []reconcile.Request {
		name := deployment.GetLabels()[catalog.PackageLabel]
		if duties[name] == nil {
			return nil
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: name}}}
	})
	err := builder.ControllerManagedBy(mgr).
		Named("prerequisite-operators").
		Watches(api.Object(api.Deployment, "", ""), toPackage).
		Complete(controllers.Reconciler(s.sync))
	if err != nil {
		return fmt.Errorf("adding the controller that runs prerequisite operators: %w", err)
	}
	return nil
}

func (s *supervisor) sync(ctx context.Context, key client.ObjectKey) error {
	name := key.Name
	deployments := api.List(api.Deployment)
	if err := s.parent.GetCache().List(ctx, deployments, client.MatchingLabels{catalog.PackageLabel: name}); err != nil {
		return err
	}
	shouldRun := false
	for _, deployment := range deployments.Items {
		shouldRun = shouldRun || readyReplicas(&deployment) > 0
	}
	stop, isRunning := s.running[name]
	if isRunning && !shouldRun {
		stop()
		delete(s.running, name)
	}
	if shouldRun && !isRunning {
		return s.start(ctx, name)
	}
	return nil
}

// start gives an operator a manager of its own, so that its watches end when it is uninstalled.
func (s *supervisor) start(ctx context.Context, name string) error {
	mgr, err := controllers.NewManager(ctx, s.parent.GetConfig(), s.log, nil)
	if err != nil {
		return fmt.Errorf("setting up %s: %w", name, err)
	}
	for _, one := range duties[name] {
		if err := one.addTo(mgr); err != nil {
			return fmt.Errorf("setting up %s: %w", name, err)
		}
	}
	logFailure := func(err error) { mgr.GetLogger().Error(err, "the stand-in has stopped", "package", name) }
	stop, err := controllers.Start(ctx, mgr, logFailure)
	if err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	s.running[name] = stop
	return nil
}

// apply leaves the server's answer in obj.
func apply(ctx context.Context, c client.Client, obj *unstructured.Unstructured) error {
	err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner(install.FieldOwner), client.ForceOwnership)
	if err != nil {
		return fmt.Errorf("applying the %s %s: %w", obj.GetKind(), obj.GetName(), err)
	}
	return nil
}

func readyReplicas(workload *unstructured.Unstructured) int64 {
	ready, _, _ := unstructured.NestedInt64(workload.Object, "status", "readyReplicas")
	return ready
}

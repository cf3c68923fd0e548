package kueue

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/google/renameio/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/workspace"
)

// A Host is the cluster that Kueue may come to run on.
type Host struct {
	// Lifetime ends when the cluster stops.
	Lifetime context.Context
	Space    *workspace.Workspace
	Plane    *controlplane.Plane
	// Client reads from the server.
	Client client.Client
	Config *rest.Config
	// Binary returns the path of odhsim's binary. It is called only once Kueue is installed.
	Binary func(context.Context) (string, error)
	Warn   func(string)
	// Fail ends the cluster.
	Fail func(error)
}

// An Installation runs Kueue while the cluster has a Deployment for it. The Deployment need not be ready: a pod that was
// created while it was not would get past the queue.
type Installation struct {
	Host

	// mu lets one change happen at a time.
	mu sync.Mutex
	// controller is the process that does Kueue's work.
	controller relay
	// converter runs from the first install on, since the CRDs stay and cannot be read without it.
	converter relay
	// address is the Service's, and crds are the definitions. Both are set at the first install.
	address string
	crds    []*apiextensionsv1.CustomResourceDefinition
	// untidy is set from a start until the next Tidy.
	untidy bool
	warn   sync.Once
}

// AddTo adds the controller that starts and stops Kueue.
func (i *Installation) AddTo(mgr manager.Manager) error {
	toOnePass := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		isConfig := obj.GetObjectKind().GroupVersionKind() == ConfigKind
		if isConfig || obj.GetName() == ownDeployment || obj.GetLabels()[catalog.PackageLabel] == Package {
			return []reconcile.Request{{}}
		}
		return nil
	})
	err := builder.ControllerManagedBy(mgr).
		Named(Program).
		Watches(api.Object(api.Deployment, "", ""), toOnePass).
		Watches(api.Object(ConfigKind, "", ""), toOnePass).
		Complete(controllers.Reconciler(func(ctx context.Context, _ client.ObjectKey) error { return i.Sync(ctx) }))
	if err != nil {
		return fmt.Errorf("adding the controller that runs Kueue: %w", err)
	}
	return nil
}

// IsRunning reports whether Kueue is at work on the cluster.
func (i *Installation) IsRunning() bool { return i.controller.current() != nil }

// Sync starts, restarts or stops Kueue to match the cluster. Once it has returned, no new workload gets past a Kueue that is installed.
func (i *Installation) Sync(ctx context.Context) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	wanted, err := i.wantedOrders(ctx)
	if err != nil {
		return err
	}
	running := i.controller.current()
	if running != nil && wanted != nil && running.orders == *wanted {
		return nil
	}
	// The webhooks stay through a restart, unless they must select other namespaces.
	if running != nil && (wanted == nil || wanted.OwnNamespace != running.orders.OwnNamespace) {
		if err := i.stop(ctx); err != nil {
			return err
		}
	}
	if wanted == nil {
		return nil
	}
	return i.start(ctx, *wanted)
}

// wantedOrders returns nil if Kueue is not installed.
func (i *Installation) wantedOrders(ctx context.Context) (*Orders, error) {
	operator, err := i.findDeployment(ctx, client.MatchingLabels{catalog.PackageLabel: Package})
	if err != nil {
		return nil, err
	}
	orders := &Orders{Kubeconfig: i.Plane.Kubeconfig()}
	if operator == nil {
		own, err := i.findDeployment(ctx, client.MatchingFields{"metadata.name": ownDeployment})
		if own == nil {
			return nil, err
		}
		orders.OwnNamespace = own.Namespace
	}
	config, err := ReadConfig(ctx, i.Client, orders.OwnNamespace)
	if err != nil {
		return nil, err
	}
	orders.Scheduling = config.Scheduling
	return orders, nil
}

// findDeployment passes over one that is scaled to zero.
func (i *Installation) findDeployment(ctx context.Context, which client.ListOption) (*appsv1.Deployment, error) {
	var deployments appsv1.DeploymentList
	if err := i.Client.List(ctx, &deployments, which); err != nil {
		return nil, fmt.Errorf("looking for Kueue's Deployment: %w", err)
	}
	for _, deployment := range deployments.Items {
		if deployment.DeletionTimestamp == nil && *deployment.Spec.Replicas > 0 {
			return &deployment, nil
		}
	}
	return nil, nil
}

func (i *Installation) start(ctx context.Context, orders Orders) (err error) {
	bundle := i.Plane.Network.Authority.Bundle
	if i.crds == nil {
		i.crds, err = CRDs(bundle)
		if err != nil {
			return err
		}
	}
	survey, err := surveyCRDs(ctx, i.Client, i.crds)
	if err != nil {
		return err
	}
	if len(survey.foreign) > 0 {
		const warning = "odhsim's Kueue does not run, since the cluster has the CRDs of another: "
		i.warn.Do(func() { i.Warn(warning + strings.Join(survey.foreign, ", ")) })
		return nil
	}
	if err := i.serveCRDs(ctx, survey); err != nil {
		return err
	}
	i.warmUp(ctx)
	if err := registerWebhooks(ctx, i.Client, bundle, orders.OwnNamespace); err != nil {
		return err
	}
	i.untidy = true
	return i.controller.replace(func() (*process, error) { return i.startProcess(Program, orders) })
}

func (i *Installation) serveCRDs(ctx context.Context, survey crdSurvey) error {
	if err := i.serveConversion(ctx); err != nil {
		return err
	}
	if len(survey.missing) == 0 && len(survey.standIns) == 0 {
		return nil
	}
	for _, crd := range survey.standIns {
		if err := replaceStandIn(ctx, i.Client, crd); err != nil {
			return err
		}
	}
	return install.CRDsAtOnce(ctx, i.Client, i.Config, i.crds...)
}

// warmUp has the API server begin to fill its cache of each kind, which it does at the first request. A watch that comes
// before that is done must try again a second later.
func (i *Installation) warmUp(ctx context.Context) {
	var requests sync.WaitGroup
	for _, crd := range i.crds {
		requests.Go(func() { _ = i.Client.List(ctx, api.List(kind(crd.Spec.Names.Kind)), client.Limit(1)) })
	}
	requests.Wait()
}

// serveConversion starts the converter, and makes the Service that leads to both processes.
func (i *Installation) serveConversion(ctx context.Context) error {
	if i.converter.current() == nil {
		binary, err := i.Binary(ctx)
		if err != nil {
			return fmt.Errorf("finding the binary that holds Kueue: %w", err)
		}
		if err := renameio.Symlink(binary, i.Space.Path(Program)); err != nil {
			return fmt.Errorf("linking Kueue's program: %w", err)
		}
		err = i.converter.replace(func() (*process, error) { return i.startProcess(Program+"-conversion", Orders{OnlyConvert: true}) })
		if err != nil {
			return err
		}
	}
	if i.address == "" {
		mux := http.NewServeMux()
		mux.Handle(ConvertPath, &i.converter)
		mux.Handle("/", &i.controller)
		i.address = i.Plane.Network.Route(i.Plane.Network.HTTPS(i.Lifetime, mux))
	}
	wanted := service(i.address)
	err := i.Client.Get(ctx, client.ObjectKeyFromObject(wanted), &corev1.Service{})
	if apierrors.IsNotFound(err) {
		err = i.Client.Create(ctx, wanted)
	}
	if err != nil {
		return fmt.Errorf("creating Kueue's Service: %w", err)
	}
	return nil
}

func (i *Installation) stop(ctx context.Context) error {
	if err := unregisterWebhooks(ctx, i.Client); err != nil {
		return err
	}
	return i.controller.replace(func() (*process, error) { return nil, nil })
}

// Package server is what odhsim's binary runs under the name of Kueue: Kueue's own scheduler, caches, core controllers and
// webhooks, with our bridge in place of its job integrations. Only cmd/odhsim may import it.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
	"sigs.k8s.io/kueue/apis/kueue/v1beta1"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/kueue"
	"github.com/odhsim/odhsim/internal/kueue/server/bridge"
	"github.com/odhsim/odhsim/internal/kueue/server/gates"
)

// Main runs until the process is killed, or returns its exit status.
func Main() int {
	gates.UseKueues()
	log.SetLogger(controllers.Logger(os.Stderr))
	err := run(context.Background(), os.Args[1:])
	fmt.Fprintln(os.Stderr, "kueue:", err)
	return 1
}

func run(ctx context.Context, args []string) error {
	var orders kueue.Orders
	if len(args) != 1 || json.Unmarshal([]byte(args[0]), &orders) != nil {
		return errors.New("under this name the binary is for odhsim's own use")
	}
	listener, err := net.FileListener(os.NewFile(kueue.ListenerFile, "webhooks"))
	if err != nil {
		return fmt.Errorf("taking over the webhooks' socket: %w", err)
	}
	reports := os.NewFile(kueue.ActivityFile, "activity")
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1beta1.AddToScheme, v1beta2.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return fmt.Errorf("registering Kueue's kinds: %w", err)
	}
	if orders.OnlyConvert {
		// A conversion is part of somebody else's request, so this process is never busy by itself.
		_ = reports.Close()
		return serve(listener, conversion.NewWebhookHandler(scheme, conversion.NewRegistry()))
	}
	return control(ctx, orders, scheme, listener, newActivity(reports))
}

func serve(listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	return server.Serve(listener)
}

// control runs the controllers, the scheduler and the admission webhooks.
func control(ctx context.Context, orders kueue.Orders, scheme *runtime.Scheme, listener net.Listener, work *activity) error {
	mgr, err := newManager(orders.Kubeconfig, scheme, work)
	if err != nil {
		return fmt.Errorf("connecting to the API server: %w", err)
	}
	queues, err := addKueue(ctx, mgr, orders.Scheduling)
	if err != nil {
		return fmt.Errorf("setting up Kueue's controllers: %w", err)
	}
	if err := bridge.AddTo(controllers.TrackPasses(ctx, work.begin), mgr, orders); err != nil {
		return fmt.Errorf("setting up the bridge from pods to Workloads: %w", err)
	}
	if err := watchFromStart(ctx, mgr); err != nil {
		return fmt.Errorf("watching Kueue's kinds: %w", err)
	}
	// The manager starts this once its caches are filled.
	err = mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		go work.report(ctx, queues)
		return serve(listener, work.watchCalls(mgr.GetWebhookServer().WebhookMux()))
	}))
	if err != nil {
		return fmt.Errorf("setting up the webhooks: %w", err)
	}
	return mgr.Start(ctx)
}

// watchFromStart has the manager wait for the kinds that the controllers would only ask for once they run. Until it has them,
// Kueue must not count as idle.
func watchFromStart(ctx context.Context, mgr manager.Manager) error {
	kinds := []client.Object{
		&v1beta2.AdmissionCheck{}, &v1beta2.ClusterQueue{}, &v1beta2.Cohort{},
		&v1beta2.ResourceFlavor{}, &v1beta2.Topology{}, &v1beta2.WorkloadPriorityClass{},
	}
	for _, kind := range kinds {
		if _, err := mgr.GetCache().GetInformer(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

func newManager(kubeconfig string, scheme *runtime.Scheme, work *activity) (manager.Manager, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	config.DisableCompression = true
	config.Wrap(work.watchRequests)
	return manager.New(config, manager.Options{
		Scheme:        scheme,
		Logger:        controllers.Logger(os.Stderr),
		Metrics:       metrics.Options{BindAddress: "0"},
		WebhookServer: portless{webhook.NewServer(webhook.Options{})},
		Cache:         cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		Client:        client.Options{Cache: &client.CacheOptions{Unstructured: true}},
	})
}

// A portless webhook server only collects the handlers, which are served on the inherited socket.
type portless struct{ webhook.Server }

func (portless) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

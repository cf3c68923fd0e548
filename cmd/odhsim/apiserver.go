package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/emicklei/go-restful/v3"
	"github.com/spf13/cobra"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	genericapiserver "k8s.io/apiserver/pkg/server"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/cli"
	logsapi "k8s.io/component-base/logs/api/v1"
	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	rbacrest "k8s.io/kubernetes/pkg/registry/rbac/rest"
	schedulingrest "k8s.io/kubernetes/pkg/registry/scheduling/rest"

	"github.com/odhsim/odhsim/internal/apidocs"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/promptlists"
)

// runAPIServer runs kube-apiserver as it is, unless it is odhsim that has started it.
func runAPIServer() int {
	allowOffline()
	etcd := os.Getenv(controlplane.EtcdVariable)
	if etcd == "" {
		return cli.Run(apiserver.NewAPIServerCommand())
	}
	askForHugePages()
	given := options.NewServerRunOptions()
	cmd := &cobra.Command{
		Use:          controlplane.APIServer,
		SilenceUsage: true,
		RunE: func(*cobra.Command, []string) error {
			return serveLean(genericapiserver.SetupSignalContext(), given, etcd == controlplane.EtcdRestored)
		},
	}
	for _, flags := range given.Flags().FlagSets {
		cmd.Flags().AddFlagSet(flags)
	}
	return cli.Run(cmd)
}

// allowOffline lets a stock envtest start our API server on a machine with only loopback.
func allowOffline() {
	chosen := slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "--advertise-address") })
	_, err := utilnet.ChooseHostInterface()
	if err != nil && !chosen {
		os.Args = append(os.Args, "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none")
	}
}

// serveLean puts kube-apiserver together from its own parts, without the work that a short-lived cluster can spare.
func serveLean(ctx context.Context, given *options.ServerRunOptions, restored bool) error {
	config, err := configureAPIServer(ctx, given)
	if err != nil {
		return err
	}
	generic := config.KubeAPIs.ControlPlane.Generic
	if restored {
		// The snapshot has what these hooks create. They would idle for a second first, while the server calls itself unhealthy.
		generic.DisabledPostStartHooks.Insert(rbacrest.PostStartHookName, schedulingrest.PostStartHookName)
	}
	generic.SkipOpenAPIInstallation = true
	config.ApiExtensions.GenericConfig.SkipOpenAPIInstallation = true
	generic.RESTOptionsGetter = promptlists.Getter{RESTOptionsGetter: generic.RESTOptionsGetter}
	custom := &config.ApiExtensions.ExtraConfig
	custom.CRDRESTOptionsGetter = promptlists.Getter{RESTOptionsGetter: custom.CRDRESTOptionsGetter}
	completed, err := config.Complete()
	if err != nil {
		return err
	}
	chain, err := apiserver.CreateServerChain(completed)
	if err != nil {
		return err
	}
	server := chain.GenericAPIServer
	err = serveDocumentsOnDemand(server, generic)
	if err != nil {
		return err
	}
	// The chain's own PrepareRun only adds the OpenAPI documents to this.
	return server.PrepareRun().RunWithContext(ctx)
}

func serveDocumentsOnDemand(server *genericapiserver.GenericAPIServer, config *genericapiserver.Config) error {
	extensions, err := apiextensionsclient.NewForConfig(server.LoopbackClientConfig)
	if err != nil {
		return err
	}
	listCRDs := func(ctx context.Context) ([]apiextensionsv1.CustomResourceDefinition, error) {
		list, err := extensions.CustomResourceDefinitions().List(ctx, metav1.ListOptions{})
		return list.Items, err
	}
	source := apidocs.Source{BuiltIn: routesOfChain(server), V2: config.OpenAPIConfig, V3: config.OpenAPIV3Config, CRDs: listCRDs}
	source.AddTo(server.Handler.NonGoRestfulMux)
	return nil
}

// routesOfChain collects the routes of a server and of those that it delegates to. A path belongs to the first that has it.
func routesOfChain(server *genericapiserver.GenericAPIServer) *restful.Container {
	all := restful.NewContainer()
	taken := map[string]bool{}
	for server != nil {
		for _, routes := range server.Handler.GoRestfulContainer.RegisteredWebServices() {
			if !taken[routes.RootPath()] {
				taken[routes.RootPath()] = true
				all.Add(routes)
			}
		}
		server, _ = server.NextDelegate().(*genericapiserver.GenericAPIServer)
	}
	return all
}

func configureAPIServer(ctx context.Context, given *options.ServerRunOptions) (*apiserver.Config, error) {
	// This applies --emulated-version to the feature gates.
	err := given.GenericServerRunOptions.ComponentGlobalsRegistry.Set()
	if err != nil {
		return nil, err
	}
	err = logsapi.ValidateAndApply(given.Logs, utilfeature.DefaultFeatureGate)
	if err != nil {
		return nil, err
	}
	rest.SetDefaultWarningHandler(rest.NoWarnings{})
	completed, err := given.Complete(ctx)
	if err != nil {
		return nil, err
	}
	err = errors.Join(completed.Validate()...)
	if err != nil {
		return nil, err
	}
	return apiserver.NewConfig(completed)
}

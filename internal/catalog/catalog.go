// Package catalog stands in for the part of OLM that installs operators, with openshift.Prerequisites as its catalogue.
// A Subscription gets an InstallPlan, the plan creates CRDs and a ClusterServiceVersion, and that gets its Deployment.
package catalog

import (
	"context"
	"fmt"
	"sync"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/install"
)

const (
	// PackageLabel names the package on the catalogue's ClusterServiceVersions and on their Deployments.
	PackageLabel = "odhsim.io/package"
	// managedLabel set to "true" makes an object visible to OLM.
	managedLabel = "olm.managed"

	marketplace   = "openshift-marketplace"
	defaultSource = "redhat-operators"

	// parallelInstalls keeps one operator's wait for its CRDs from holding up the others.
	parallelInstalls = 4
)

var scheme = newScheme()

func newScheme() *runtime.Scheme {
	all := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(v1alpha1.AddToScheme, operatorsv1.AddToScheme, appsv1.AddToScheme, apiextensionsv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(all))
	return all
}

// A Catalog installs what is subscribed to. Its zero value is ready for AddControllers.
type Catalog struct {
	// Starters holds, by package, what must have succeeded before an operator that is deployed counts as installed.
	Starters map[string]func(context.Context) error

	// client reads from the server, since a pass on a stale Subscription would install an operator again.
	client client.Client
	// serve creates those CRDs that do not exist, and waits until all are served.
	serve func(context.Context, []*apiextensionsv1.CustomResourceDefinition) error

	// passes is held for reading by each pass, so that Uninstall can wait for those that are under way.
	passes sync.RWMutex

	mu      sync.Mutex
	records map[*Record]bool
}

// AddControllers adds the work of OLM's catalog operator. With runsCSVs it also installs the catalogue's
// ClusterServiceVersions, which is otherwise left to a real OLM.
func (c *Catalog) AddControllers(mgr manager.Manager, runsCSVs bool) error {
	live, err := client.New(mgr.GetConfig(), client.Options{Scheme: scheme, Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return fmt.Errorf("making the catalogue's client: %w", err)
	}
	c.client = client.WithFieldOwner(live, "catalog")
	c.serve = func(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
		return install.CRDsAtOnce(ctx, c.client, mgr.GetConfig(), crds...)
	}
	if err := c.addSubscriptionController(mgr); err != nil {
		return fmt.Errorf("adding the controller for Subscriptions: %w", err)
	}
	if !runsCSVs {
		return nil
	}
	if err := c.addCSVController(mgr); err != nil {
		return fmt.Errorf("adding the controller for ClusterServiceVersions: %w", err)
	}
	return nil
}

package target

import (
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/klient/conf"
)

// An existing cluster is shared with others, so it gets a modest rate.
const clusterQPS = 50

// Connect returns the credentials that the kubeconfig holds for the context, and consults nothing else.
func (c Cluster) Connect() (*rest.Config, error) {
	if c.Kubeconfig == "" || c.Context == "" {
		return nil, fmt.Errorf("an existing cluster needs both a kubeconfig and a context, got %q and %q", c.Kubeconfig, c.Context)
	}
	config, err := conf.NewWithContextName(c.Kubeconfig, c.Context)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Kubeconfig, err)
	}
	config.QPS = clusterQPS
	config.Burst = 2 * clusterQPS
	config.WarningHandler = rest.NoWarnings{}
	connection, err := klient.New(config)
	if err != nil {
		return nil, err
	}
	return connection.RESTConfig(), nil
}

// ContextNamespace returns the namespace that the context names, or else the default one.
func (c Cluster) ContextNamespace() (string, error) {
	kubeconfig, err := clientcmd.LoadFromFile(c.Kubeconfig)
	if err != nil {
		return "", fmt.Errorf("reading the context's namespace: %w", err)
	}
	context := kubeconfig.Contexts[c.Context]
	if context == nil || context.Namespace == "" {
		return metav1.NamespaceDefault, nil
	}
	return context.Namespace, nil
}

// ReadOnly lets only reads and dry runs through, whatever the code above it asks for.
func ReadOnly(next http.RoundTripper) http.RoundTripper { return readOnly{next} }

type readOnly struct{ next http.RoundTripper }

func (r readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	// The server takes a deletion's options from its body, if it has one, and then ignores the query.
	dry := request.URL.Query().Get("dryRun") == "All" && request.Method != http.MethodDelete
	if request.Method != http.MethodGet && !dry {
		return nil, fmt.Errorf("%s %s was not sent: the cluster is read-only", request.Method, request.URL.Path)
	}
	return r.next.RoundTrip(request)
}

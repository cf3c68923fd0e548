// Package running is how odhsim up offers its cluster to other commands, and how they find it.
//
// All that belongs to a running cluster is in its workspace: a folder that only its user can enter, and that goes when the
// cluster does, however it ends. The folder holds the cluster's name, its log, and a Unix socket that takes the commands.
package running

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/odhsim/odhsim/internal/workspace"
)

// The files in a running cluster's workspace.
const (
	nameFile       = "name"
	socketFile     = "control.sock"
	logFile        = "cluster.log"
	kubeconfigFile = "kubeconfig"
)

// ErrNone says that this user has no running cluster.
var ErrNone = errors.New("no cluster is running: odhsim up --detach starts one")

// List returns this user's running clusters, by name. It sweeps away those that have died.
func List() []*Cluster {
	var clusters []*Cluster
	for _, dir := range workspace.Sweep() {
		// The workspace of a command other than up has no name.
		name, err := os.ReadFile(filepath.Join(dir, nameFile))
		if err == nil {
			clusters = append(clusters, newCluster(string(name), dir))
		}
	}
	slices.SortFunc(clusters, func(a, b *Cluster) int { return cmp.Compare(a.Name, b.Name) })
	return clusters
}

// Find returns the cluster of that name. The empty name means the only one.
func Find(name string) (*Cluster, error) {
	clusters := List()
	var names []string
	for _, cluster := range clusters {
		if cluster.Name == name || name == "" && len(clusters) == 1 {
			return cluster, nil
		}
		names = append(names, cluster.Name)
	}
	if len(clusters) == 0 {
		return nil, ErrNone
	}
	if name == "" {
		return nil, fmt.Errorf("several clusters are running, so name one of them: %s", strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("no running cluster is named %q: choose from %s", name, strings.Join(names, ", "))
}

// Serving returns the running cluster that credentials lead to, or nil if they lead to some other.
func Serving(ctx context.Context, config *rest.Config) *Cluster {
	// Any other server is not odhsim's, and its user should not have to wait for clusters that do not answer.
	if !strings.HasPrefix(config.Host, "https://127.0.0.1:") {
		return nil
	}
	for _, cluster := range List() {
		description, err := cluster.Describe(ctx)
		if err == nil && description.Identity == identityOf(config) {
			return cluster
		}
	}
	return nil
}

// identityOf tells API servers apart. The port alone would not, since clusters in separate containers may share a temporary folder.
func identityOf(config *rest.Config) string {
	return strings.TrimSuffix(config.Host, "/") + "\n" + string(config.CAData)
}

// Package client starts a simulated Open Data Hub cluster for a test, and returns its kubeconfig.
//
// It is a module of its own with no dependencies, so it moves no version in your go.mod. The cluster runs in the
// odhsim binary, on Linux or macOS.
package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// pollInterval is the pause between looks at a file or a lock. The standard library cannot watch either.
const pollInterval = 20 * time.Millisecond

// Options configure a cluster. The zero value gives the reference, with its known defects, on three CPU nodes.
type Options struct {
	// Binary is an odhsim executable. By default it is $ODHSIM_BINARY, or else the odhsim on PATH, or else one that is
	// installed into the user's cache folder on first use.
	Binary string
	// Target is the path of a target file. By default the reference is the target.
	Target string
	// Fleet is a preset or a file; the default is "cpu".
	Fleet string
	// Release is the one that the reference plays, such as "3.4"; odhsim releases lists them.
	Release string
	// Flavour is "odh", the default, or "rhoai".
	Flavour string
	// Defects is "known", the default, "none", or IDs separated by commas.
	Defects string
	// OpenShift is the version to simulate, such as "4.21".
	OpenShift string
	// Args are further arguments of odhsim up, such as "--apply", "config/crd".
	Args []string
	// Log gets all that odhsim prints, from another goroutine, until Stop returns.
	Log io.Writer
}

func (o Options) arguments(kubeconfig string) []string {
	args := []string{"up"}
	for _, flag := range []struct{ name, value string }{
		{"--target", o.Target},
		{"--fleet", o.Fleet},
		{"--release", o.Release},
		{"--flavour", o.Flavour},
		{"--defects", o.Defects},
		{"--openshift", o.OpenShift},
	} {
		if flag.value != "" {
			args = append(args, flag.name+"="+flag.value)
		}
	}
	args = append(args, o.Args...)
	// These come last, so that Args cannot replace them.
	return append(args, "--stop-on-eof", "--kubeconfig-out="+kubeconfig)
}

// A Cluster runs until Stop is called or the calling process ends, even by SIGKILL.
type Cluster struct {
	// Kubeconfig is an administrator's kubeconfig.
	Kubeconfig []byte
	// KubeconfigPath is a file that holds Kubeconfig for as long as the cluster runs.
	KubeconfigPath string

	odhsim *process
}

// Start returns a cluster that is ready for use: a fresh install, with no DSCInitialization or DataScienceCluster.
// ctx bounds only the start, which takes minutes if odhsim has to be installed first.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	binary, err := findBinary(ctx, options.Binary)
	if err != nil {
		return nil, err
	}
	folder, err := privateFolder()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(folder, "kubeconfig")
	cmd := supervised(serveScript, folder, binary, options.arguments(path)...)
	odhsim, err := startProcess(cmd, folder, options.Log)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", binary, err)
	}
	kubeconfig, err := awaitKubeconfig(ctx, odhsim, path)
	if err != nil {
		_ = odhsim.stop()
		return nil, fmt.Errorf("starting a cluster with %s: %w", binary, odhsim.withOutput(err))
	}
	return &Cluster{Kubeconfig: kubeconfig, KubeconfigPath: path, odhsim: odhsim}, nil
}

// awaitKubeconfig waits for the file, which odhsim writes whole once everything is ready.
func awaitKubeconfig(ctx context.Context, odhsim *process, path string) ([]byte, error) {
	for {
		kubeconfig, err := os.ReadFile(path)
		if !errors.Is(err, fs.ErrNotExist) {
			return kubeconfig, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-odhsim.ended:
			if odhsim.failure != nil {
				return nil, odhsim.failure
			}
			return nil, errors.New("it ended before the cluster was ready")
		case <-time.After(pollInterval):
		}
	}
}

// Stop ends every process and removes every file. It reports a cluster that failed while it ran, and may be called
// more than once.
func (c *Cluster) Stop() error {
	if err := c.odhsim.stop(); err != nil {
		return fmt.Errorf("running the cluster: %w", c.odhsim.withOutput(err))
	}
	return nil
}

// Package controlplane runs a real etcd, kube-apiserver, kube-controller-manager and kube-scheduler on loopback.
package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/odhsim/odhsim/internal/workspace"
)

// A Plane is a running control plane. It stops when its workspace closes.
type Plane struct {
	// Config is an administrator's.
	Config *rest.Config
	// Network answers the API server's calls to Services.
	Network *Network
	// Audit follows what service accounts ask of the API server.
	Audit *Audit

	space   *workspace.Workspace
	options Options
	fail    func(error)
	server  envtest.APIServer
	healthy chan struct{}
	// restored is set if etcd has been filled from a snapshot.
	restored bool
}

// Options say which Kubernetes to run.
type Options struct {
	// Assets is the folder that holds the programs.
	Assets string
	// Emulate is an older version, such as "1.34", for the programs to behave as. By default they are themselves.
	Emulate string
	// ProgramsInPods gives each namespace the ConfigMap from which a program learns to trust the API server.
	ProgramsInPods bool
}

// StartEtcd returns a plane that has only its etcd so far. It calls fail, which must end ctx, if a process ends by itself.
func StartEtcd(ctx context.Context, space *workspace.Workspace, options Options, fail func(error)) (*Plane, error) {
	var err error
	options.Assets, err = checkAssets(options.Assets)
	if err != nil {
		return nil, err
	}
	p := &Plane{space: space, options: options, fail: fail, Audit: newAudit(), healthy: make(chan struct{})}
	p.Network, err = newNetwork(ctx, space.Path(egressSocket))
	if err != nil {
		return nil, fmt.Errorf("preparing the control plane's network: %w", err)
	}
	for name, content := range configFiles {
		if err := os.WriteFile(space.Path(name), []byte(content), 0o600); err != nil {
			return nil, fmt.Errorf("configuring the API server: %w", err)
		}
	}
	if err := p.startEtcd(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// AwaitHealth returns once the API server has made its own first objects, and can take Services. Without a snapshot, it
// idles for a second first.
func (p *Plane) AwaitHealth(ctx context.Context) error {
	select {
	case <-p.healthy:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	server, err := coreclient.NewForConfig(p.Config)
	if err != nil {
		return err
	}
	return awaitServiceAddresses(ctx, server)
}

// StartControllers runs the controller manager and the scheduler. The garbage collector looks for new kinds only
// every 30 seconds, so call this once the CRDs are served.
func (p *Plane) StartControllers() error {
	kubeconfig := p.Kubeconfig()
	if err := WriteKubeconfig(kubeconfig, p.Config); err != nil {
		return err
	}
	for name, flags := range map[string][]string{ControllerManager: controllerManagerFlags, Scheduler: schedulerFlags} {
		args := slices.Concat(flags, []string{"--kubeconfig=" + kubeconfig})
		if name == ControllerManager && p.options.ProgramsInPods {
			args = append(args, "--controllers=root-ca-certificate-publisher-controller")
		}
		if p.options.Emulate != "" {
			args = append(args, "--emulated-version="+p.options.Emulate)
		}
		cmd := exec.Command(filepath.Join(p.options.Assets, name), args...)
		cmd.Dir = p.space.Dir
		cmd.Env = environment
		child, err := p.space.Start(name, cmd)
		if err != nil {
			return err
		}
		p.watch(child)
	}
	return nil
}

func (p *Plane) watch(child *workspace.Child) {
	go func() {
		if err := child.Failure(); err != nil {
			p.fail(err)
		}
	}()
}

// ServiceAccount returns credentials with a service account's identity, and so with only its rights.
func (p *Plane) ServiceAccount(namespace, name string) (*rest.Config, error) {
	return p.user(ServiceAccountUser(namespace, name), "system:serviceaccounts", "system:serviceaccounts:"+namespace)
}

// ServiceAccountUser is the user name that the API server knows a service account by.
func ServiceAccountUser(namespace, name string) string {
	return "system:serviceaccount:" + namespace + ":" + name
}

func (p *Plane) user(name string, groups ...string) (*rest.Config, error) {
	base := &rest.Config{
		Host:               p.server.SecureServing.URL("https", "/").String(),
		TLSClientConfig:    rest.TLSClientConfig{CAData: p.server.CA},
		QPS:                -1,
		WarningHandler:     rest.NoWarnings{},
		DisableCompression: true,
	}
	return p.server.AddUser(envtest.User{Name: name, Groups: groups}, base)
}

// Kubeconfig is the path of an administrator's kubeconfig, once the controllers have started.
func (p *Plane) Kubeconfig() string { return p.space.Path("admin.kubeconfig") }

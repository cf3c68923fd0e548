// Package controlplane runs a real etcd, kube-apiserver, kube-controller-manager and kube-scheduler on loopback.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/odhsim/odhsim/sim/workspace"
)

const (
	startTimeout = 2 * time.Minute
	socketRetry  = 5 * time.Millisecond
)

// A Plane is a running control plane. It stops when its workspace closes.
type Plane struct {
	// Config is an administrator's.
	Config *rest.Config
	// Network answers the API server's calls to Services.
	Network *Network
	// Audit follows what service accounts ask of the API server.
	Audit *Audit
	// Children are its processes.
	Children []*workspace.Child

	space   *workspace.Workspace
	assets  string
	fail    func(error)
	envtest envtest.ControlPlane
}

// Start runs etcd and the API server from the assets folder. It calls fail if a process later ends by itself.
func Start(ctx context.Context, space *workspace.Workspace, assets string, fail func(error)) (*Plane, error) {
	assets, err := filepath.Abs(assets)
	if err = errors.Join(err, checkAssets(assets)); err != nil {
		return nil, err
	}
	p := &Plane{space: space, assets: assets, fail: fail, Audit: newAudit()}
	if p.Network, err = newNetwork(ctx, space.Path(egressSocket)); err != nil {
		return nil, err
	}
	for name, content := range configFiles {
		if err := os.WriteFile(space.Path(name), []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	if err := p.startServers(ctx); err != nil {
		return nil, err
	}
	p.Config, err = p.user("admin", "system:masters")
	return p, err
}

func (p *Plane) startServers(ctx context.Context) error {
	etcd, err := p.space.Launcher(Etcd, filepath.Join(p.assets, Etcd), environment)
	if err != nil {
		return err
	}
	apiServer, err := p.space.Launcher(APIServer, filepath.Join(p.assets, APIServer), environment)
	if err != nil {
		return errors.Join(err, etcd.Stderr.Close())
	}
	// envtest wants a TCP port to probe, but etcd has none, since any local user could reach it.
	probe := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = etcd.Stderr.Close()
		w.WriteHeader(p.etcdStatus())
	}))
	defer probe.Close()
	p.envtest.Etcd = &envtest.Etcd{
		Path: etcd.Path, Err: etcd.Stderr, DataDir: p.space.Path("etcd"), StartTimeout: startTimeout,
		URL: &url.URL{Scheme: "http", Host: probe.Listener.Addr().String()},
	}
	p.envtest.APIServer = &envtest.APIServer{
		Path: apiServer.Path, Err: apiServer.Stderr, Out: p.Audit, CertDir: p.space.Dir, StartTimeout: startTimeout,
	}
	if p.envtest.APIServer.Port, err = freePort(); err != nil {
		return err
	}
	p.envtest.APIServer.Address = loopback
	configure(p.envtest.Etcd.Configure(), etcdFlags)
	configure(p.envtest.APIServer.Configure(), apiServerFlags)

	return p.launch(ctx, etcd, apiServer)
}

func (p *Plane) launch(ctx context.Context, etcd, apiServer *workspace.Launcher) error {
	started := make(chan error, 1)
	go func() { started <- p.envtest.Start() }()
	var err error
	select {
	case err = <-started:
	case <-etcd.Done():
		// The API server would wait a long time for it, and then take the blame.
		err = errEtcdEnded
	case <-ctx.Done():
	}
	if errors.Is(err, errEtcdEnded) || ctx.Err() != nil {
		// envtest takes no context; it returns when its children go.
		_ = p.space.Close()
		<-started
	}
	_, _ = etcd.Stderr.Close(), apiServer.Stderr.Close()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err == nil {
		p.watch(etcd.Child)
		p.watch(apiServer.Child)
		return nil
	}
	culprit := apiServer
	if errors.Is(err, errEtcdEnded) || p.envtest.APIServer.EtcdURL == nil {
		culprit = etcd
	}
	select {
	case <-culprit.Done():
		return culprit.Explain(errors.New("stopped as it started" + cause(err)))
	case <-time.After(time.Second):
		return culprit.Explain(fmt.Errorf("did not start: %w", err))
	}
}

var errEtcdEnded = errors.New("etcd ended")

// cause keeps a failure to run the launcher at all, and drops envtest's talk of a time-out that did not happen.
func cause(err error) string {
	if errors.Is(err, os.ErrPermission) {
		return " (TMPDIR must allow programs to run): " + err.Error()
	}
	return ""
}

func (p *Plane) etcdStatus() int {
	for range 50 {
		if conn, err := net.Dial("unix", p.space.Path(etcdSocket)); err == nil {
			_ = conn.Close()
			return http.StatusOK
		}
		<-time.After(socketRetry)
	}
	return http.StatusServiceUnavailable
}

// StartControllers runs the controller manager and the scheduler. The garbage collector looks for new kinds only
// every 30 seconds, so call this once the CRDs are served.
func (p *Plane) StartControllers() error {
	kubeconfig := p.Kubeconfig()
	if err := WriteKubeconfig(kubeconfig, p.Config); err != nil {
		return err
	}
	for name, flags := range map[string][]string{ControllerManager: controllerManagerFlags, Scheduler: schedulerFlags} {
		cmd := exec.Command(filepath.Join(p.assets, name), append([]string{"--kubeconfig=" + kubeconfig}, flags...)...)
		cmd.Dir, cmd.Env = p.space.Dir, environment
		child, err := p.space.Start(name, cmd)
		if err != nil {
			return err
		}
		p.watch(child)
	}
	return nil
}

func (p *Plane) watch(child *workspace.Child) {
	p.Children = append(p.Children, child)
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
	user, err := p.envtest.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
	if err != nil {
		return nil, err
	}
	config := user.Config()
	config.WarningHandler, config.DisableCompression = rest.NoWarnings{}, true
	return config, nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", fmt.Errorf("no port on loopback (is the interface up?): %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port, listener.Close()
}

// Kubeconfig is the path of an administrator's kubeconfig, once the controllers have started.
func (p *Plane) Kubeconfig() string { return p.space.Path("admin.kubeconfig") }

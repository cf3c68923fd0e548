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
	"path/filepath"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/odhsim/odhsim/internal/workspace"
)

const (
	startTimeout   = 2 * time.Minute
	socketRetry    = 5 * time.Millisecond
	socketAttempts = 50
	servingPoll    = 20 * time.Millisecond
)

func (p *Plane) startEtcd(ctx context.Context) error {
	launcher, err := p.space.Launcher(Etcd, filepath.Join(p.options.Assets, Etcd), environment)
	if err != nil {
		return err
	}
	// envtest wants a TCP port to probe, but etcd has none, since any local user could reach it.
	probe := httptest.NewServer(http.HandlerFunc(p.probeEtcd))
	defer probe.Close()
	etcd := &envtest.Etcd{
		Path:         launcher.Path,
		Err:          launcher.Stderr,
		DataDir:      p.space.Path("etcd"),
		StartTimeout: startTimeout,
		URL:          &url.URL{Scheme: "http", Host: probe.Listener.Addr().String()},
	}
	configure(etcd.Configure(), etcdFlags)
	// envtest takes no context; it returns when its child goes.
	stopWatching := context.AfterFunc(ctx, launcher.Kill)
	defer stopWatching()
	err = p.launched(launcher, etcd.Start())
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (p *Plane) probeEtcd(w http.ResponseWriter, _ *http.Request) {
	for range socketAttempts {
		conn, err := net.Dial("unix", p.space.Path(etcdSocket))
		if err == nil {
			_ = conn.Close()
			return
		}
		<-time.After(socketRetry)
	}
	w.WriteHeader(http.StatusServiceUnavailable)
}

func (p *Plane) startAPIServer(ctx context.Context) error {
	users, err := newClientCertificates()
	if err != nil {
		return err
	}
	port, err := freePort()
	if err != nil {
		return err
	}
	launcher, err := p.space.Launcher(APIServer, filepath.Join(p.options.Assets, APIServer), environment)
	if err != nil {
		return err
	}
	p.server = envtest.APIServer{
		Path:         launcher.Path,
		Err:          launcher.Stderr,
		Out:          p.Audit,
		CertDir:      p.space.Dir,
		StartTimeout: startTimeout,
		EtcdURL:      &url.URL{Scheme: "unix", Host: etcdSocket},
	}
	p.server.Address = loopback
	p.server.Port = port
	p.server.Authn = users
	configure(p.server.Configure(), apiServerFlags)
	if p.options.Emulate != "" {
		p.server.Configure().Set("emulated-version", p.options.Emulate)
	}
	go func() {
		outcome := p.server.Start()
		if err := p.launched(launcher, outcome); err != nil {
			p.fail(err)
			return
		}
		close(p.healthy)
	}()
	select {
	case <-users.prepared:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	p.Config, err = p.user("admin", "system:masters")
	if err != nil {
		return fmt.Errorf("making the administrator's credentials: %w", err)
	}
	return p.awaitCRDAPI(ctx)
}

// awaitCRDAPI polls, since a port that is not yet open cannot be watched.
func (p *Plane) awaitCRDAPI(ctx context.Context) error {
	server, err := discovery.NewDiscoveryClientForConfig(p.Config)
	if err != nil {
		return err
	}
	_ = wait.PollUntilContextCancel(ctx, servingPoll, true, func(ctx context.Context) (bool, error) {
		_, served, _, _ := server.GroupsAndMaybeResourcesWithContext(ctx)
		if served[apiextensionsv1.SchemeGroupVersion] != nil {
			return true, nil
		}
		select {
		case <-p.healthy:
			return true, nil
		default:
			return false, nil
		}
	})
	return context.Cause(ctx)
}

// launched takes the outcome of envtest's start of a program, and either watches the program or explains its failure.
func (p *Plane) launched(launcher *workspace.Launcher, failure error) error {
	_ = launcher.Stderr.Close()
	if failure == nil {
		p.watch(launcher.Child)
		return nil
	}
	if errors.Is(failure, os.ErrPermission) {
		return fmt.Errorf("%s cannot start, since TMPDIR must allow programs to run: %w", launcher.Name, failure)
	}
	select {
	case <-launcher.Done():
		// envtest speaks of a time-out, whatever happened.
		return launcher.Explain(errors.New("stopped as it started"))
	case <-time.After(time.Second):
		return launcher.Explain(fmt.Errorf("did not start: %w", failure))
	}
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", fmt.Errorf("no port on loopback (is the interface up?): %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port, listener.Close()
}

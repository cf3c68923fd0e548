package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/odhsim/odhsim/internal/workspace"
)

const (
	startTimeout = 2 * time.Minute
	socketRetry  = 5 * time.Millisecond
	servingPoll  = 20 * time.Millisecond
)

// startEtcd does without envtest, which would reserve a port that etcd does not use, in a folder that may not be writable.
func (p *Plane) startEtcd(ctx context.Context) error {
	cmd := exec.Command(filepath.Join(p.options.Assets, Etcd), "--data-dir="+p.space.Path("etcd"))
	for name, value := range etcdFlags {
		cmd.Args = append(cmd.Args, "--"+name+"="+value)
	}
	cmd.Dir = p.space.Dir
	cmd.Env = etcdEnvironment
	child, err := p.space.Start(Etcd, cmd)
	if err != nil {
		return err
	}
	p.watch(child)
	// A socket that is not yet open cannot be watched.
	err = wait.PollUntilContextTimeout(ctx, socketRetry, startTimeout, true, p.etcdListens)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return child.Explain(fmt.Errorf("did not start within %v", startTimeout))
	}
	return nil
}

func (p *Plane) etcdListens(context.Context) (bool, error) {
	conn, err := net.Dial("unix", p.space.Path(etcdSocket))
	if err == nil {
		_ = conn.Close()
	}
	return err == nil, nil
}

// StartAPIServer returns as soon as CRDs can be created. All else must wait for AwaitHealth.
func (p *Plane) StartAPIServer(ctx context.Context) error {
	users, err := newClientCertificates()
	if err != nil {
		return err
	}
	port, err := freePort()
	if err != nil {
		return err
	}
	state := etcdEmpty
	if p.restored {
		state = EtcdRestored
	}
	variables := append(slices.Clone(environment), EtcdVariable+"="+state)
	launcher, err := p.space.Launcher(APIServer, filepath.Join(p.options.Assets, APIServer), variables)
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
		// A program that has logged nothing was never started, and then envtest knows why.
		if launcher.Log.String() == "" {
			return fmt.Errorf("%s stopped as it started: %w", launcher.Name, failure)
		}
		// Otherwise envtest speaks of a time-out, whatever happened.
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

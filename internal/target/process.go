package target

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/sandbox"
	"github.com/odhsim/odhsim/internal/workspace"
)

const (
	readyPoll     = 50 * time.Millisecond
	probeTimeout  = 2 * time.Second
	longestAnswer = 16 << 20
)

// A Host is the simulated cluster that programs run beside.
type Host struct {
	Space *workspace.Workspace
	Plane *controlplane.Plane
	// Sandbox is nil where programs must share this machine's network.
	Sandbox  *sandbox.Sandbox
	Registry string
	// Timeout bounds a program's start.
	Timeout time.Duration
	Log     io.Writer
	// Fail is called when a program ends by itself, and Warn with what the user should know.
	Fail func(error)
	Warn func(string)
}

// FolderOf returns the private folder of a program.
func (h Host) FolderOf(program string) string { return h.Space.Path("programs", program) }

// A Process runs one program, any number of times.
type Process struct {
	Program
	host         Host
	installation Installation
	dir          string
	keys         []string
	child        atomic.Pointer[workspace.Child]
}

// NewProcess gives a program its private folder, with its kubeconfig, certificate and copies.
func NewProcess(host Host, program Program, installation Installation) (*Process, error) {
	p := &Process{Program: program, host: host, installation: installation, dir: host.FolderOf(program.Name)}
	if err := p.writeKubeconfig(); err != nil {
		return nil, fmt.Errorf("writing its kubeconfig: %w", err)
	}
	if err := p.writeCertificate(); err != nil {
		return nil, fmt.Errorf("writing its certificate: %w", err)
	}
	for name, source := range program.Copy {
		if err := os.CopyFS(filepath.Join(p.dir, name), os.DirFS(source)); err != nil {
			return nil, fmt.Errorf("copying %s: %w", source, err)
		}
	}
	return p, nil
}

func (p *Process) writeKubeconfig() error {
	config, err := p.host.Plane.ServiceAccount(p.installation.Namespace, p.installation.Name)
	if err != nil {
		return err
	}
	p.keys = append(p.keys, string(config.KeyData), base64.StdEncoding.EncodeToString(config.KeyData))
	return controlplane.WriteKubeconfig(p.variables()[kubeconfigVariable], config)
}

func (p *Process) writeCertificate() error {
	cert, key, err := p.host.Plane.Network.Authority.Issue(p.installation.Host())
	if err != nil {
		return err
	}
	p.keys = append(p.keys, string(key))
	dir := p.variables()[certDirVariable]
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "tls.crt"), cert, 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600)
}

func (p *Process) variables() map[string]string {
	return map[string]string{
		workDirVariable:    p.dir,
		kubeconfigVariable: filepath.Join(p.dir, "kubeconfig"),
		registryVariable:   p.host.Registry,
		// This is where controller-runtime looks, given the TMPDIR below.
		certDirVariable: filepath.Join(p.dir, "k8s-webhook-server", "serving-certs"),
	}
}

// Start runs the program and returns once it answers.
func (p *Process) Start(ctx context.Context) error {
	variables := p.variables()
	args, env, err := p.expand(variables)
	if err != nil {
		return err
	}
	cmd := exec.Command(p.Command, args...)
	cmd.Dir = cmp.Or(p.Dir, p.dir)
	cmd.Stdout = p.host.Log
	cmd.Env = append([]string{"KUBECONFIG=" + variables[kubeconfigVariable], "TMPDIR=" + p.dir, "HOME=" + p.dir}, env...)
	if p.host.Sandbox != nil {
		p.host.Sandbox.Enclose(cmd, p.Name)
	} else if err := p.checkPortsFree(); err != nil {
		return err
	}

	var watching atomic.Bool
	user := controlplane.ServiceAccountUser(p.installation.Namespace, p.installation.Name)
	stopObserving := p.host.Plane.Audit.Observe(func(request controlplane.Request) {
		if request.User == user && request.Verb == "watch" {
			watching.Store(true)
		}
	})
	defer stopObserving()
	secrets := append(p.secrets(variables), p.keys...)
	child, err := p.host.Space.Start("program-"+p.Name, cmd, secrets...)
	if err != nil {
		return err
	}
	child.Name = "program " + p.Name
	p.child.Store(child)
	if err := p.awaitReady(ctx, child, &watching); err != nil {
		child.Kill()
		return err
	}
	go func() {
		if err := child.Failure(); err != nil {
			p.host.Fail(err)
		}
	}()
	if p.host.Sandbox == nil {
		p.warnOfOpenPorts(child.PID())
	}
	return nil
}

// awaitReady polls, since a port that is not yet open cannot be watched.
func (p *Process) awaitReady(ctx context.Context, child *workspace.Child, watching *atomic.Bool) error {
	deadline := time.After(p.host.Timeout)
	for {
		unready := p.probe(ctx, watching.Load())
		if unready == nil {
			return nil
		}
		select {
		case <-child.Done():
			return cmp.Or(child.Failure(), context.Canceled)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-deadline:
			return child.Explain(fmt.Errorf("is not ready after %v: %w", p.host.Timeout, unready))
		case <-time.After(readyPoll):
		}
	}
}

func (p *Process) probe(ctx context.Context, watching bool) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if p.Webhooks != nil {
		if err := p.greetWebhooks(ctx); err != nil {
			return fmt.Errorf("its webhooks do not answer on port %d with the certificate in ${%s}: %w",
				p.Webhooks.Port, certDirVariable, err)
		}
	}
	if p.Ready != "" {
		_, err := p.Get(ctx, p.Ready)
		return err
	}
	if p.Webhooks == nil && !watching {
		return errors.New("it has not started to watch anything")
	}
	return nil
}

// greetWebhooks makes the TLS handshake that the API server would.
func (p *Process) greetWebhooks(ctx context.Context) error {
	conn, err := p.Dial(ctx, p.Webhooks.Port)
	if err != nil {
		return err
	}
	defer conn.Close()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(p.host.Plane.Network.Authority.Bundle)
	config := &tls.Config{RootCAs: roots, ServerName: p.installation.Host(), MinVersion: tls.VersionTLS12}
	return tls.Client(conn, config).HandshakeContext(ctx)
}

// Get fetches a URL on the program's loopback.
func (p *Process) Get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return p.Dial(ctx, portOf(address))
	}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", address, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, longestAnswer))
}

func portOf(address string) int {
	parsed, err := url.Parse(address)
	if err != nil {
		return 0
	}
	port, _ := strconv.Atoi(parsed.Port())
	return port
}

// Dial connects to a port on the program's loopback.
func (p *Process) Dial(ctx context.Context, port int) (net.Conn, error) {
	if p.host.Sandbox != nil {
		return p.host.Sandbox.Dial(ctx, p.Name, port)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", sandbox.Loopback(port))
}

// Answer passes a connection from the API server on to the program's webhooks.
func (p *Process) Answer(conn net.Conn) {
	if p.Webhooks == nil {
		_ = conn.Close()
		return
	}
	sandbox.Splice(conn, func() (net.Conn, error) { return p.Dial(context.Background(), p.Webhooks.Port) })
}

// Stop kills the program, as a crash would.
func (p *Process) Stop() {
	if child := p.child.Load(); child != nil {
		child.Kill()
	}
}

// PID returns the ID of the program's process or, if it is Sandboxed, of its parent.
func (p *Process) PID() int { return p.child.Load().PID() }

// Sandboxed reports whether PID is a helper of ours, with the program as its child.
func (p *Process) Sandboxed() bool { return p.host.Sandbox != nil }

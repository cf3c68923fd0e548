package kueue

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/workspace"
)

// A process is one run of the program. It passes on the API server's calls to its webhooks.
type process struct {
	http.Handler
	child  *workspace.Child
	orders Orders
}

// startProcess does not wait for the program. Its socket is open before it starts, so a call that comes early waits there.
func (i *Installation) startProcess(name string, orders Orders) (*process, error) {
	socket := i.Space.Path(name + ".sock")
	listener, err := openSocket(socket)
	if err != nil {
		return nil, fmt.Errorf("opening a socket for %s: %w", name, err)
	}
	defer listener.Close()
	reports, activity, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("opening a pipe for %s: %w", name, err)
	}
	defer activity.Close()
	go followActivity(reports, i.Plane.Audit.Hold(), i.Plane.Audit.Hold)
	argument, err := json.Marshal(orders)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(i.Space.Path(Program), string(argument))
	cmd.Dir = i.Space.Dir
	cmd.Env = []string{"GOGC=200", "TMPDIR=."}
	cmd.ExtraFiles = []*os.File{listener, activity}
	child, err := i.Space.Start(name, cmd)
	if err != nil {
		return nil, err
	}
	go func() {
		if err := child.Failure(); err != nil {
			i.Fail(err)
		}
	}()
	return &process{Handler: proxyTo(socket), child: child, orders: orders}, nil
}

// openSocket returns a listening socket as a file that a child can inherit. It replaces that of an earlier run.
func openSocket(path string) (*os.File, error) {
	if err := os.RemoveAll(path); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	listener.SetUnlinkOnClose(false)
	return listener.File()
}

func proxyTo(socket string) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: Program})
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	return proxy
}

// followActivity keeps a hold for as long as the program says that it is busy. release ends the hold that it starts with.
func followActivity(reports io.ReadCloser, release func(), hold func() (release func())) {
	defer reports.Close()
	signs := bufio.NewReader(reports)
	for {
		sign, err := signs.ReadByte()
		isBusy := err == nil && sign == Busy
		if isBusy && release == nil {
			release = hold()
		}
		if !isBusy && release != nil {
			release()
			release = nil
		}
		if err != nil {
			return
		}
	}
}

// A relay leads webhook calls to whichever process runs.
type relay struct {
	mu sync.RWMutex
	// to is nil while none does.
	to *process
}

// admitAll answers the calls that the API server makes before it learns that the webhooks have gone.
var admitAll = &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
	return admission.Allowed("")
})}

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.to == nil {
		admitAll.ServeHTTP(w, request)
		return
	}
	r.to.ServeHTTP(w, request)
}

// replace lets the calls that are under way finish, kills the process, and holds new calls until start has made the next one.
func (r *relay) replace(start func() (*process, error)) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.to != nil {
		r.to.child.Kill()
	}
	r.to, err = start()
	return err
}

func (r *relay) current() *process {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.to
}

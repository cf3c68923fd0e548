package controlplane

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/odhsim/odhsim/internal/sandbox"
)

const kubeletPort = 10250

// A Network receives every connection that the API server makes to a Service or a URL, so none leaves the machine.
type Network struct {
	// Authority signs the certificates of whatever answers.
	Authority *Authority

	mu       sync.Mutex
	routes   map[string]func(net.Conn)
	fallback func(conn net.Conn, address string, port int)
	kubelets func(net.Conn)
}

func newNetwork(ctx context.Context, socket string) (*Network, error) {
	authority, err := newAuthority("odhsim service CA")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	n := &Network{
		Authority: authority,
		routes:    map[string]func(net.Conn){},
		fallback:  func(conn net.Conn, _ string, _ int) { _ = conn.Close() },
		kubelets:  func(conn net.Conn) { _ = conn.Close() },
	}
	Serve(ctx, listener, http.HandlerFunc(n.connect))
	return n, nil
}

func (n *Network) connect(w http.ResponseWriter, r *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	n.answerFor(r.Host)(conn)
}

func (n *Network) answerFor(hostAndPort string) func(net.Conn) {
	address, portText, _ := net.SplitHostPort(hostAndPort)
	port, _ := strconv.Atoi(portText)
	ip := net.ParseIP(address)
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case ip == nil && port == kubeletPort:
		// Nodes go by their names.
		return n.kubelets
	case address == "localhost" || ip.IsLoopback():
		// A webhook that the user serves on this machine.
		return func(conn net.Conn) {
			sandbox.Splice(conn, func() (net.Conn, error) { return net.Dial("tcp", hostAndPort) })
		}
	case n.routes[address] != nil:
		return n.routes[address]
	}
	fallback := n.fallback
	return func(conn net.Conn) { fallback(conn, address, port) }
}

// RouteKubelets sends the connections to every node to answer.
func (n *Network) RouteKubelets(answer func(net.Conn)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.kubelets = answer
}

// Route returns a free Service address whose connections go to answer.
func (n *Network) Route(answer func(net.Conn)) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	// The API server hands out the start of the range last.
	address := fmt.Sprintf("172.30.0.%d", 100+len(n.routes))
	n.routes[address] = answer
	return address
}

// RouteRest sends the connections to all other addresses to answer.
func (n *Network) RouteRest(answer func(conn net.Conn, address string, port int)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.fallback = answer
}

// Serve answers on listener, in the background, until ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: discard}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(ctx, func() { _ = server.Close() })
}

// HTTPS returns a route's answer that serves handler in this process, with a certificate for whatever name is asked for.
func (n *Network) HTTPS(ctx context.Context, handler http.Handler) func(net.Conn) {
	handed := &handedListener{conns: make(chan net.Conn), done: ctx.Done()}
	Serve(ctx, n.Authority.Listener(handed), handler)
	return func(conn net.Conn) {
		select {
		case handed.conns <- conn:
		case <-ctx.Done():
			_ = conn.Close()
		}
	}
}

// handedListener accepts connections that were made elsewhere.
type handedListener struct {
	conns chan net.Conn
	done  <-chan struct{}
}

func (l *handedListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.done:
		return nil, net.ErrClosed
	}
}

func (l *handedListener) Close() error   { return nil }
func (l *handedListener) Addr() net.Addr { return &net.UnixAddr{Name: egressSocket, Net: "unix"} }

package pods

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/sandbox"
)

// A prober asks one run of a container how it is.
type prober struct {
	*container
	described sandbox.Container
	process   *sandbox.Process
	began     time.Time
}

// runProbes keeps the container's state up to date until ctx ends. It calls endRun if the program must be restarted.
func (c *container) runProbes(ctx context.Context, described sandbox.Container, process *sandbox.Process, endRun func()) {
	p := prober{container: c, described: described, process: process, began: time.Now()}
	if c.StartupProbe != nil && !p.nextVerdict(ctx, "Startup", c.StartupProbe) {
		endRun()
		return
	}
	c.change(func(s *containerState) {
		s.Started = new(true)
		s.Ready = c.role != initRole && c.ReadinessProbe == nil
	})
	var probes sync.WaitGroup
	if c.ReadinessProbe != nil {
		probes.Go(func() {
			p.follow(ctx, "Readiness", c.ReadinessProbe, func(ready bool) bool {
				c.change(func(s *containerState) { s.Ready = ready && !s.killedOnPurpose })
				return true
			})
		})
	}
	if c.LivenessProbe != nil {
		p.follow(ctx, "Liveness", c.LivenessProbe, func(alive bool) bool { return alive })
		endRun()
	}
	probes.Wait()
}

func (p prober) nextVerdict(ctx context.Context, kind string, probe *corev1.Probe) (passed bool) {
	p.follow(ctx, kind, probe, func(verdict bool) bool {
		passed = verdict
		return false
	})
	return passed
}

// follow probes once in each period, and tells of each verdict that has met its threshold, for as long as tell returns true.
func (p prober) follow(ctx context.Context, kind string, probe *corev1.Probe, tell func(passed bool) (goOn bool)) {
	pause := time.Until(p.began.Add(seconds(probe.InitialDelaySeconds)))
	var results streak
	for await.Pause(ctx, pause) == nil {
		pause = seconds(probe.PeriodSeconds)
		err := p.ask(ctx, probe)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			p.pod.noteEvent("Unhealthy", fmt.Sprintf("%s probe of container %s failed: %v", kind, p.Name, err))
		}
		if results.decides(err == nil, probe) && !tell(err == nil) {
			return
		}
	}
}

func seconds(count int32) time.Duration { return time.Duration(count) * time.Second }

// A streak counts a probe's equal results in a row.
type streak struct {
	passed bool
	length int32
}

// decides takes a result, and reports whether the streak has met the probe's threshold with it.
func (s *streak) decides(passed bool, probe *corev1.Probe) bool {
	if passed != s.passed {
		*s = streak{passed: passed}
	}
	s.length++
	if passed {
		return s.length == probe.SuccessThreshold
	}
	return s.length == probe.FailureThreshold
}

func (p prober) ask(ctx context.Context, probe *corev1.Probe) error {
	timeout := seconds(probe.TimeoutSeconds)
	if probe.Exec != nil {
		return p.askCommand(ctx, probe.Exec.Command, timeout)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch {
	case probe.HTTPGet != nil:
		return p.askHTTP(ctx, probe.HTTPGet)
	case probe.GRPC != nil:
		return p.askGRPC(ctx, probe.GRPC)
	}
	conn, err := p.pod.dial(ctx, portOf(probe.TCPSocket.Port, p.Container))
	if err != nil {
		return err
	}
	return conn.Close()
}

// portOf returns a port's number, or 0 if none of the containers has a port of that name.
func portOf(port intstr.IntOrString, containers ...corev1.Container) int {
	if port.Type == intstr.Int {
		return port.IntValue()
	}
	for _, c := range containers {
		i := slices.IndexFunc(c.Ports, func(declared corev1.ContainerPort) bool { return declared.Name == port.StrVal })
		if i >= 0 {
			return int(c.Ports[i].ContainerPort)
		}
	}
	return 0
}

func (p *pod) dial(ctx context.Context, port int) (net.Conn, error) {
	network := p.network.Load()
	if network == nil {
		return nil, errors.New("the pod has not started")
	}
	return network.Dial(ctx, port)
}

// askHTTP always asks the pod itself, whatever host the probe names, and follows no redirect.
func (p prober) askHTTP(ctx context.Context, get *corev1.HTTPGetAction) error {
	port := portOf(get.Port, p.Container)
	host := net.JoinHostPort(p.pod.address.String(), strconv.Itoa(port))
	address := strings.ToLower(string(get.Scheme)) + "://" + host + "/" + strings.TrimPrefix(get.Path, "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "kube-probe")
	for _, header := range get.HTTPHeaders {
		request.Header.Set(header.Name, header.Value)
	}
	if named := request.Header.Get("Host"); named != "" {
		request.Host = named
	}
	transport := &http.Transport{
		DisableKeepAlives: true,
		// A kubelet does not check the certificate of a probe either.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return p.pod.dial(ctx, port) },
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("HTTP probe failed with statuscode: %d", response.StatusCode)
	}
	return nil
}

func (p prober) askGRPC(ctx context.Context, action *corev1.GRPCAction) error {
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return p.pod.dial(ctx, int(action.Port)) }
	plain := grpc.WithTransportCredentials(insecure.NewCredentials())
	conn, err := grpc.NewClient("passthrough:///pod", grpc.WithContextDialer(dial), plain)
	if err != nil {
		return err
	}
	defer conn.Close()
	answer, err := health.NewHealthClient(conn).Check(ctx, &health.HealthCheckRequest{Service: ptr.Deref(action.Service, "")})
	if err != nil {
		return err
	}
	if answer.GetStatus() != health.HealthCheckResponse_SERVING {
		return fmt.Errorf("service unhealthy (responded with %q)", answer.GetStatus())
	}
	return nil
}

// askCommand starts the time-out once the command runs, since the time to get it there is ours.
func (p prober) askCommand(ctx context.Context, command []string, timeout time.Duration) error {
	beside := p.described
	beside.Args = command
	beside.Beside = p.process.PID
	process, err := p.pod.network.Load().Start(ctx, beside)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	context.AfterFunc(ctx, func() { process.Signal(syscall.SIGKILL) })
	if exitCode := process.Wait(io.Discard); exitCode != 0 {
		return fmt.Errorf("its command ended with status %d", exitCode)
	}
	return nil
}

package pods

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/sandbox"
)

// retryPause is the wait after a failed request, which no watch would tell the end of.
const retryPause = time.Second

// A pod is one that really runs.
type pod struct {
	// Pod is the object as it was at the start, and latest as it is now.
	*corev1.Pod
	latest atomic.Pointer[corev1.Pod]

	runtime *Runtime
	address netip.Addr
	dir     string
	started metav1.Time
	inputs  *inputs
	network atomic.Pointer[sandbox.Pod]
	// written holds what is in the volumes, by name, and tokens what is in use, by audience.
	written map[string]volumeContent
	tokens  map[string]token
	// containers has the init containers first.
	containers []*container

	// wanted ends when the programs should stop, with their grace period. alive ends when they must be gone at once.
	wanted, alive context.Context
	stop, kill    context.CancelFunc
	// ended is closed when no program of the pod will run again.
	ended chan struct{}

	inputsChanged, stateChanged change
}

func newPod(ctx context.Context, r *Runtime, object *corev1.Pod, address netip.Addr) *pod {
	p := &pod{Pod: object, runtime: r, address: address, started: metav1.Now(), ended: make(chan struct{})}
	p.dir = r.host.Space.Path("pods", address.String())
	p.inputs = &inputs{client: r.host.Client, namespace: object.Namespace}
	p.written = map[string]volumeContent{}
	p.tokens = map[string]token{}
	p.alive, p.kill = context.WithCancel(ctx)
	p.wanted, p.stop = context.WithCancel(p.alive)
	for _, spec := range object.Spec.InitContainers {
		role := initRole
		if ptr.Deref(spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			role = sidecarRole
		}
		p.containers = append(p.containers, newContainer(p, spec, role))
	}
	for _, spec := range object.Spec.Containers {
		p.containers = append(p.containers, newContainer(p, spec, mainRole))
	}
	return p
}

// update takes the pod's object as it now is.
func (p *pod) update(object *corev1.Pod) {
	before := p.latest.Swap(object)
	if before != nil && !sameMetadata(before, object) {
		p.inputsChanged.notify()
	}
	if object.DeletionTimestamp != nil || api.HasEnded(object.Status.Phase) {
		p.stop()
	}
	if object.DeletionTimestamp != nil {
		p.stateChanged.notify()
	}
}

// live takes the pod from its start to its removal.
func (p *pod) live() {
	go p.report()
	p.runContainers()
	p.stop()
	if network := p.network.Load(); network != nil {
		network.Stop()
	}
	close(p.ended)
	p.stateChanged.notify()
	_ = os.RemoveAll(p.dir)
}

func (p *pod) runContainers() {
	var running sync.WaitGroup
	defer running.Wait()
	// Whatever still runs when this returns is told to stop.
	defer p.stop()
	if !p.retry(p.prepare, p.showObstacle) {
		return
	}
	running.Go(p.keepVolumesFresh)
	var programs sync.WaitGroup
	for _, c := range p.containers {
		switch {
		case c.role == mainRole && c.image != nil:
			programs.Go(c.live)
		case c.role == mainRole:
			running.Go(c.live)
		default:
			running.Go(c.live)
			p.await(p.wanted, func() bool { return c.letsNextStart() || c.state().finished })
			if !c.letsNextStart() {
				return
			}
		}
	}
	programs.Wait()
	if !slices.ContainsFunc(p.containers, func(c *container) bool { return c.role == mainRole && c.image != nil }) {
		// Only played containers are left, and those never end by themselves.
		<-p.wanted.Done()
	}
}

func (p *pod) prepare() error {
	if err := p.writeVolumes(); err != nil {
		return err
	}
	host := p.runtime.host
	network, err := host.Sandbox.StartPod(host.Space, "pod-"+p.address.String(), p.hostname(), p.address)
	if err != nil {
		return fmt.Errorf("making the pod's network: %w", err)
	}
	p.network.Store(network)
	return nil
}

func (p *pod) showObstacle(obstacle error) {
	for _, c := range p.containers {
		c.wait(creating, obstacle.Error())
	}
}

// retry tries until it succeeds or the pod is no longer wanted. It waits for a change of the pod's inputs in between.
func (p *pod) retry(try func() error, show func(error)) bool {
	for p.wanted.Err() == nil {
		changed := p.inputsChanged.next()
		err := try()
		if err == nil {
			return true
		}
		show(err)
		select {
		case <-changed:
		case <-pauseAfter(err):
		case <-p.wanted.Done():
		}
	}
	return false
}

// await reports whether a condition on the pod's containers came true, before ctx or the pod ended.
func (p *pod) await(ctx context.Context, condition func() bool) bool {
	for {
		changed := p.stateChanged.next()
		if condition() {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		case <-p.wanted.Done():
			return false
		}
	}
}

func (p *pod) isReady() bool {
	holdsBack := func(c *container) bool { return c.role != initRole && !c.state().Ready }
	return p.wanted.Err() == nil && !slices.ContainsFunc(p.containers, holdsBack)
}

func (p *pod) restartNow() {
	for _, c := range p.containers {
		if c.restarts(1) {
			c.restartNow()
		}
	}
}

func (p *pod) hostname() string {
	name := cmp.Or(p.Spec.Hostname, p.Name)
	return strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-.")
}

// gracePeriod is how long a program has between SIGTERM and SIGKILL.
func (p *pod) gracePeriod() time.Duration {
	latest := p.latest.Load()
	seconds := cmp.Or(latest.DeletionGracePeriodSeconds, latest.Spec.TerminationGracePeriodSeconds)
	return time.Duration(ptr.Deref(seconds, corev1.DefaultTerminationGracePeriodSeconds)) * time.Second
}

// releaseLeases deletes the Leases that the pod holds, if none of its programs runs. Its successor would otherwise stay
// silent until they expire, and so look idle.
func (p *pod) releaseLeases() {
	if slices.ContainsFunc(p.containers, func(c *container) bool { return c.state().process != nil }) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(p.alive), 5*retryPause)
	defer cancel()
	api := p.runtime.host.Client
	var leases coordinationv1.LeaseList
	if err := api.List(ctx, &leases); err != nil {
		return
	}
	for _, lease := range leases.Items {
		// Leader election names its candidates by their host, and a random suffix.
		holder, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
		if holder == p.hostname() {
			_ = api.Delete(ctx, &lease, client.Preconditions{ResourceVersion: &lease.ResourceVersion})
		}
	}
}

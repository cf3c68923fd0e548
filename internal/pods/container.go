package pods

import (
	"context"
	"fmt"
	"io"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/image"
	"github.com/odhsim/odhsim/internal/sandbox"
	"github.com/odhsim/odhsim/internal/workspace"
)

// A role says when a container runs.
type role int

const (
	initRole role = iota
	// A sidecar is an init container that goes on running.
	sidecarRole
	mainRole
)

// The kubelet's reasons for a container that is waiting.
const (
	creating      = "ContainerCreating"
	misconfigured = "CreateContainerConfigError"
	backingOff    = "CrashLoopBackOff"
)

// The kubelet's back-off, which starts afresh after a long enough run.
const (
	firstBackOff   = 10 * time.Second
	longestBackOff = 5 * time.Minute
	healthyRun     = 10 * time.Minute
)

// startErrorCode is the exit code of a container whose program could not be started.
const startErrorCode = 128

// A container is one of a pod's. If its image is not given, it is only played.
type container struct {
	corev1.Container
	pod   *pod
	role  role
	image *image.Image

	mu      sync.Mutex
	current containerState
}

// A containerState is a container at one moment.
type containerState struct {
	corev1.ContainerStatus
	// process is nil unless a program runs.
	process          *sandbox.Process
	log, previousLog *outputLog
	// finished is set when it will not run again.
	finished bool
	// killedOnPurpose spares it the back-off.
	killedOnPurpose bool
}

func newContainer(p *pod, spec corev1.Container, r role) *container {
	c := &container{Container: spec, pod: p, role: r, image: image.Find(p.runtime.Images, spec.Image)}
	c.current.ContainerStatus = corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, Started: new(false)}
	if c.image != nil {
		c.current.ImageID = c.image.Digest
	}
	c.wait(creating, "")
	return c
}

func (c *container) state() containerState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

// change must replace what the state points to, and never write through a pointer, since readers hold copies.
func (c *container) change(edit func(*containerState)) {
	c.mu.Lock()
	edit(&c.current)
	c.mu.Unlock()
	c.pod.stateChanged.notify()
}

func (c *container) wait(reason, message string) {
	c.change(func(s *containerState) {
		s.enter(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
	})
}

// enter keeps an end that it replaces as the last one.
func (s *containerState) enter(next corev1.ContainerState) {
	if s.State.Terminated != nil {
		s.LastTerminationState = s.State
	}
	s.State = next
	s.Ready = false
	s.Started = new(false)
}

func (c *container) begin(process *sandbox.Process, log *outputLog) {
	c.change(func(s *containerState) {
		if s.log != nil {
			s.RestartCount++
		}
		s.enter(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}})
		s.process = process
		s.previousLog = s.log
		s.log = log
		s.killedOnPurpose = false
	})
}

func (c *container) end(exitCode int, startError error) {
	ended := &corev1.ContainerStateTerminated{ExitCode: int32(exitCode), Reason: "Completed", FinishedAt: metav1.Now()}
	if exitCode != 0 {
		ended.Reason = "Error"
	}
	if startError != nil {
		ended.Reason = "StartError"
		ended.Message = startError.Error()
	}
	c.change(func(s *containerState) {
		ended.StartedAt = s.State.Running.StartedAt
		s.enter(corev1.ContainerState{Terminated: ended})
		s.process = nil
		s.Ready = c.role == initRole && exitCode == 0
	})
}

// letsNextStart reports whether the containers after this one may start.
func (c *container) letsNextStart() bool {
	now := c.state()
	if c.role == initRole {
		return now.Ready
	}
	return *now.Started
}

// restarts reports whether the container runs again after it has ended with this code.
func (c *container) restarts(exitCode int) bool {
	policy := c.pod.Spec.RestartPolicy
	switch {
	case c.role == sidecarRole:
		return true
	case exitCode != 0:
		return policy != corev1.RestartPolicyNever
	}
	return c.role == mainRole && policy == corev1.RestartPolicyAlways
}

func (c *container) restartNow() {
	c.change(func(s *containerState) {
		if s.process != nil {
			s.Ready = false
			s.killedOnPurpose = true
			s.process.Signal(syscall.SIGKILL)
		}
	})
}

// live runs the container as often as its restart policy asks.
func (c *container) live() {
	defer c.change(func(s *containerState) { s.finished = true })
	if c.image == nil {
		c.play()
		return
	}
	var backOff time.Duration
	for {
		var described description
		describe := func() (err error) {
			described, err = c.describe()
			return err
		}
		if !c.pod.retry(describe, func(err error) { c.wait(misconfigured, err.Error()) }) {
			return
		}
		started := time.Now()
		exitCode := c.runOnce(described)
		c.pod.releaseLeases()
		if c.pod.wanted.Err() != nil || !c.restarts(exitCode) {
			return
		}
		if c.state().killedOnPurpose || time.Since(started) > healthyRun {
			backOff = 0
		}
		c.backOff(backOff)
		backOff = nextBackOff(backOff)
	}
}

// nextBackOff follows the kubelet, which restarts a container at once the first time.
func nextBackOff(last time.Duration) time.Duration {
	return min(max(2*last, firstBackOff), longestBackOff)
}

func (c *container) backOff(length time.Duration) {
	if length == 0 {
		return
	}
	p := c.pod
	c.wait(backingOff, fmt.Sprintf("back-off %v restarting failed container=%s pod=%s_%s(%s)", length, c.Name, p.Name, p.Namespace, p.UID))
	select {
	case <-time.After(length):
	case <-p.wanted.Done():
	}
}

// play stands in for a container whose image is not given: it succeeds, or is ready for as long as the pod lives.
func (c *container) play() {
	c.pod.runtime.host.StandIns.Note("container " + c.Name + " with image " + c.Image)
	c.begin(nil, nil)
	if c.role != initRole {
		c.change(func(s *containerState) {
			s.Started = new(true)
			s.Ready = true
		})
		<-c.pod.wanted.Done()
	}
	c.end(0, nil)
}

// runOnce returns the program's exit code.
func (c *container) runOnce(described description) int {
	log := &outputLog{}
	defer log.close()
	shared := c.pod.runtime.host.Log
	process, err := c.pod.network.Load().Start(c.pod.alive, described.Container)
	c.begin(process, log)
	if err != nil {
		fmt.Fprintf(shared, "container %s of pod %s/%s cannot start: %v\n", c.Name, c.pod.Namespace, c.pod.Name, err)
		c.end(startErrorCode, err)
		return startErrorCode
	}
	// A failed probe ends the run as the pod's deletion would.
	running, endRun := context.WithCancel(c.pod.wanted)
	exited := make(chan struct{})
	var watchers sync.WaitGroup
	watchers.Go(func() { c.stopOnceEnded(running, process, exited) })
	watchers.Go(func() { c.runProbes(running, described.Container, process, endRun) })

	masked := workspace.NewMask(shared, described.secrets)
	exitCode := process.Wait(io.MultiWriter(log, masked))
	masked.Flush()
	close(exited)
	endRun()
	watchers.Wait()
	c.end(exitCode, nil)
	return exitCode
}

func (c *container) stopOnceEnded(running context.Context, process *sandbox.Process, exited <-chan struct{}) {
	<-running.Done()
	process.Signal(syscall.SIGTERM)
	select {
	case <-exited:
	case <-c.pod.alive.Done():
	case <-time.After(c.pod.gracePeriod()):
	}
	process.Signal(syscall.SIGKILL)
}

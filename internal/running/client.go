package running

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/status"
	"github.com/odhsim/odhsim/internal/workspace"
)

const (
	// quickAnswer is far longer than a cluster takes to describe itself or to stop. One that takes longer is stuck or suspended.
	quickAnswer = 20 * time.Second
	// sweepRetry is the pause between looks at a folder whose owner is ending.
	sweepRetry = 20 * time.Millisecond
)

var errSilent = fmt.Errorf("it has not answered within %v; odhsim down ends it all the same", quickAnswer)

// A Cluster is one that another process of this user's is running.
type Cluster struct {
	Name string

	dir    string
	client *http.Client
	// pid is the process that was last found at the other end of the socket, as the kernel tells it.
	pid atomic.Int64
}

func newCluster(name, dir string) *Cluster {
	c := &Cluster{Name: name, dir: dir}
	c.client = &http.Client{Transport: &http.Transport{DialContext: c.dial, DisableKeepAlives: true}}
	return c
}

// dial asks the kernel who answers, since whoever may write to the temporary folder could have swapped the workspace since it was found.
func (c *Cluster) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", filepath.Join(c.dir, socketFile))
	if err != nil {
		return nil, err
	}
	other, err := peerOf(conn)
	if err == nil && other.uid != os.Geteuid() {
		err = errors.New("its socket belongs to another user")
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	c.pid.Store(int64(other.pid))
	return conn, nil
}

// open sends a request, and returns the body of an answer that is no error.
func (c *Cluster) open(ctx context.Context, path string, body any) (io.ReadCloser, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://odhsim"+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	message := strings.TrimSpace(string(text))
	switch response.StatusCode {
	case http.StatusNotFound:
		return nil, fmt.Errorf("cluster %s was started by another version of odhsim, which does not know this request", c.Name)
	case http.StatusConflict:
		return nil, faults.Harm(message)
	}
	return nil, errors.New(message)
}

func (c *Cluster) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("asking cluster %s: %w", c.Name, err)
}

func (c *Cluster) call(ctx context.Context, path string, body, answer any) error {
	stream, err := c.open(ctx, path, body)
	if err != nil {
		return err
	}
	defer stream.Close()
	if err := json.NewDecoder(stream).Decode(answer); err != nil {
		return c.unreachable(ctx, err)
	}
	return nil
}

// Describe gives up soon on a cluster that does not answer, so it is the request to make first.
func (c *Cluster) Describe(ctx context.Context) (Description, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, quickAnswer, errSilent)
	defer cancel()
	var description Description
	err := c.call(ctx, describePath, nothing{}, &description)
	return description, err
}

// FindReady is Find for work that needs the cluster to answer, and to have started.
func FindReady(ctx context.Context, name string) (*Cluster, Description, error) {
	cluster, err := Find(name)
	if err != nil {
		return nil, Description{}, err
	}
	description, err := cluster.Describe(ctx)
	if err != nil {
		return nil, description, err
	}
	if !description.IsReady() {
		return nil, description, stillStarting(cluster.Name)
	}
	return cluster, description, nil
}

func stillStarting(name string) error { return fmt.Errorf("cluster %s is still starting", name) }

// Status describes the cluster as it is now.
func (c *Cluster) Status(ctx context.Context) (*status.Status, error) {
	now := &status.Status{}
	err := c.call(ctx, statusPath, nothing{}, now)
	return now, err
}

// ErrStopped ends a watch of a cluster that has gone.
var ErrStopped = errors.New("the cluster has stopped")

// Watch shows the status now, and again each time that it changes. It always ends with an error.
func (c *Cluster) Watch(ctx context.Context, show func(*status.Status) error) error {
	stream, err := c.open(ctx, watchPath, nothing{})
	if err != nil {
		return err
	}
	defer stream.Close()
	decoder := json.NewDecoder(stream)
	for {
		var next frame
		err := decoder.Decode(&next)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return ErrStopped
		case next.Error != "":
			return errors.New(next.Error)
		}
		if err := show(next.Status); err != nil {
			return err
		}
	}
}

// Fault makes a fault happen, and returns once the cluster has answered it.
func (c *Cluster) Fault(ctx context.Context, fault faults.Fault) (Outcome, error) {
	var outcome Outcome
	err := c.call(ctx, faultPath, fault, &outcome)
	return outcome, err
}

// Undo takes faults back.
func (c *Cluster) Undo(ctx context.Context, which Undoing) (Outcome, error) {
	var outcome Outcome
	err := c.call(ctx, undoPath, which, &outcome)
	return outcome, err
}

// Stop ends the cluster, and returns once its processes and its folder have gone. It kills one that does not answer.
func (c *Cluster) Stop(ctx context.Context) error {
	asking, cancel := context.WithTimeoutCause(ctx, quickAnswer, errSilent)
	defer cancel()
	// This request is never answered. Its connection closes when the process ends.
	err := c.call(asking, stopPath, nothing{}, &nothing{})
	pid := int(c.pid.Load())
	// The ID cannot have been reused, since the process has held the connection open until now.
	if errors.Is(err, errSilent) && pid > 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	gone := wait.PollUntilContextTimeout(ctx, sweepRetry, quickAnswer, true, c.isGone)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if gone != nil {
		return fmt.Errorf("cluster %s has not stopped, and its folder %s is still there: %w", c.Name, c.dir, err)
	}
	return nil
}

func (c *Cluster) isGone(context.Context) (bool, error) {
	workspace.Sweep()
	_, err := os.Lstat(c.dir)
	return err != nil, nil
}

package existing

import (
	"context"
	"errors"

	"github.com/odhsim/odhsim/internal/testbed/existing/footprint"
)

// recoverEarlierRun takes back what a killed run has left on an existing cluster, if writes are allowed.
func (c *cluster) recoverEarlierRun(ctx context.Context) error {
	if c.ReadOnly == "" {
		return c.yieldIfBusy(footprint.Recover(ctx, c.footprintCluster()))
	}
	if footprint.Exists(ctx, c.Client) {
		c.options.Warn("another run has objects on this cluster; if it was killed, a run with --allow-writes removes them")
	}
	return nil
}

// recordBeforeWrites notes how an existing cluster is, and has Stop put it back so.
func (c *cluster) recordBeforeWrites(ctx context.Context) error {
	if c.ReadOnly != "" {
		return nil
	}
	record, err := footprint.Begin(ctx, c.footprintCluster())
	if err != nil {
		return c.yieldIfBusy(err)
	}
	c.OnStop(func() error { return record.PutBack(context.WithoutCancel(ctx)) })
	return nil
}

// yieldIfBusy makes the cluster read-only if err says that another run is writing to it, and returns any other error.
func (c *cluster) yieldIfBusy(err error) error {
	if !errors.Is(err, footprint.ErrBusy) {
		return err
	}
	c.ReadOnly = err.Error() + ", so it is read-only"
	c.options.Warn(c.ReadOnly)
	return nil
}

func (c *cluster) footprintCluster() footprint.Cluster {
	return footprint.Cluster{
		Config:  c.Config,
		Client:  c.Client,
		Timeout: c.Target.Timeout,
		Settle:  c.Target.Settle,
		Warn:    c.options.Warn,
		Fail:    c.End,
	}
}

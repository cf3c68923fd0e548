package testbed

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
)

// A program that takes more than busyShare of a processor during busyWindow is at work, even if it asks for nothing.
const (
	busyWindow = 200 * time.Millisecond
	busyShare  = 0.2
)

const (
	// starved is far longer than a server that is keeping up takes over one read.
	starved = 100 * time.Millisecond
	// mostStalls keeps a server that is always slow from being taken for a restless target.
	mostStalls = 5
)

// ErrRestless is the failure of a target that does not settle.
var ErrRestless = errors.New("the target does not come to rest")

// Quiet returns once the operators have made no request for a period, and no pass of the reference is under way.
// On an existing cluster it only waits that long.
func (c *Cluster) Quiet(ctx context.Context, period time.Duration) error {
	if !c.Simulated() {
		return await.Pause(ctx, period)
	}
	for remaining, stalls := period, 0; ; {
		if err := await.Pause(ctx, remaining); err != nil {
			return err
		}
		if c.Plane.Audit.Idle() >= period {
			// A starved server is silent too, and may still owe the operators their news.
			asked := time.Now()
			_ = c.Client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceDefault}, api.Object(api.Namespace, "", ""))
			if time.Since(asked) > starved && stalls < mostStalls {
				stalls++
				c.Plane.Audit.Touch()
			}
		}
		if remaining = period - c.Plane.Audit.Idle(); remaining <= 0 {
			return context.Cause(ctx)
		}
	}
}

// Settle returns once the operators seem to be done, or with ErrRestless if they are not done in time.
func (c *Cluster) Settle(ctx context.Context) error {
	ctx, cancel := c.patience(ctx)
	defer cancel()
	for {
		if err := c.Quiet(ctx, c.Target.Settle); err != nil || c.Target.Kind != Process {
			return err
		}
		// Rendering manifests takes seconds, and makes no request.
		before, _ := c.Usage(ctx)
		err := await.Pause(ctx, busyWindow)
		if after, _ := c.Usage(ctx); err != nil || after-before < busyShare*busyWindow.Seconds() && c.Plane.Audit.Idle() >= c.Target.Settle {
			return err
		}
	}
}

func (c *Cluster) patience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, c.Target.Timeout, fmt.Errorf("%w within %v", ErrRestless, c.Target.Timeout))
}

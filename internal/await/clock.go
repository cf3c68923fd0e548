package await

import (
	"context"
	"time"
)

// Pause waits for a length of time, or until ctx ends. Use it only where there is no event to watch for.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// NextSecond waits until a new timestamp differs from an old one: the API tells the time in whole seconds.
func NextSecond(ctx context.Context) error {
	next := time.Now().Truncate(time.Second).Add(time.Second)
	return Pause(ctx, time.Until(next))
}

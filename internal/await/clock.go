package await

import (
	"context"
	"time"
)

// Pause lets time pass, for the few things that are about time itself.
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
	return Pause(ctx, time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
}

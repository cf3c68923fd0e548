package target

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	netstat "github.com/shirou/gopsutil/v4/net"

	"github.com/odhsim/odhsim/internal/sandbox"
)

const turnRetry = 200 * time.Millisecond

// TakeTurn waits until none of this user's other runs has programs on the machine's own network.
func TakeTurn(ctx context.Context, warn func(string)) (release func() error, err error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	const unwritable = "taking turns for this machine's ports needs a writable cache folder, which HOME or XDG_CACHE_HOME names: %w"
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf(unwritable, err)
	}
	lock := flock.New(filepath.Join(dir, fmt.Sprintf("odhsim-targets-%d.lock", os.Getuid())))
	free, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf(unwritable, err)
	}
	if !free {
		warn("waiting for another run's target to finish, since they would use the same ports")
		_, err = lock.TryLockContext(ctx, turnRetry)
	}
	return lock.Close, err
}

func (p *Process) checkPortsFree() error {
	ports := []int{portOf(p.Ready)}
	if p.Webhooks != nil {
		ports = append(ports, p.Webhooks.Port)
	}
	for _, port := range ports {
		listener, err := net.Listen("tcp", sandbox.Loopback(port))
		if err != nil {
			return fmt.Errorf("program %s needs port %d, which is busy: %w", p.Name, port, err)
		}
		_ = listener.Close()
	}
	return nil
}

func (p *Process) warnOfOpenPorts(pid int) {
	sockets, err := netstat.ConnectionsPid("tcp", int32(pid))
	if err != nil {
		p.host.Warn(fmt.Sprintf("could not list the ports of program %s: %v", p.Name, err))
	}
	for _, socket := range sockets {
		if socket.Status == "LISTEN" && !net.ParseIP(socket.Laddr.IP).IsLoopback() {
			p.host.Warn(fmt.Sprintf("program %s listens on port %d beyond loopback, where other machines may reach it",
				p.Name, socket.Laddr.Port))
		}
	}
}

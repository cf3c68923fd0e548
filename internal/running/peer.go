package running

import (
	"fmt"
	"net"
)

// A peer is the process at the other end of a Unix socket. Its pid is 0 if it is in another container.
type peer struct{ uid, pid int }

func peerOf(conn net.Conn) (peer, error) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return peer{}, err
	}
	var other peer
	var failure error
	err = raw.Control(func(socket uintptr) { other, failure = peerOfSocket(int(socket)) })
	if err != nil {
		return peer{}, err
	}
	if failure != nil {
		return peer{}, fmt.Errorf("finding out who answers: %w", failure)
	}
	return other, nil
}

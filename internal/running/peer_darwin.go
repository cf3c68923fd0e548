package running

import "golang.org/x/sys/unix"

func peerOfSocket(socket int) (peer, error) {
	credentials, err := unix.GetsockoptXucred(socket, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return peer{}, err
	}
	pid, err := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return peer{uid: int(credentials.Uid), pid: pid}, err
}

package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/shirou/gopsutil/v4/process"
)

// Private returns the entries of Base that match a pattern, belong to this user, and are closed to all others.
// Anybody can make an entry there, so nothing else is to be trusted. Links do not count.
func Private(pattern string) []string {
	base := Base()
	// A folder that cannot be read holds nothing of ours.
	entries, _ := os.ReadDir(base)
	var paths []string
	for _, entry := range entries {
		matches, _ := filepath.Match(pattern, entry.Name())
		if !matches || !entry.IsDir() && !entry.Type().IsRegular() {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			continue
		}
		owner := info.Sys().(*syscall.Stat_t).Uid
		if int(owner) == os.Geteuid() && info.Mode().Perm()&0o077 == 0 {
			paths = append(paths, filepath.Join(base, entry.Name()))
		}
	}
	return paths
}

// Sweep removes this user's workspaces whose owner has died, with their processes, and returns the folders of the rest.
// It goes by a lock that the kernel drops, so neither a reboot nor a reused process ID makes a dead one look alive.
func Sweep() (alive []string) {
	for _, dir := range Private(folderPattern) {
		lock := flock.New(filepath.Join(dir, ownerLock), flock.SetFlag(os.O_RDONLY))
		lost, err := lock.TryLock()
		if lost {
			killOrphans(dir)
			_ = os.RemoveAll(dir)
		} else if err == nil {
			alive = append(alive, dir)
		}
		_ = lock.Close()
	}
	return alive
}

// killOrphans does the janitor's work, in case that was killed too. The janitor may have renamed the folder of process IDs.
func killOrphans(dir string) {
	for _, folder := range []string{"pids", "ended"} {
		entries, _ := os.ReadDir(filepath.Join(dir, folder))
		for _, entry := range entries {
			pid := readPID(filepath.Join(dir, folder, entry.Name()))
			if pid > 1 && runsIn(pid, dir) {
				_ = syscall.Kill(-pid, syscall.SIGKILL)
			}
		}
	}
}

// runsIn tells a workspace's child from a stranger that has been given its ID since. Each child works in the folder, or is told of it.
func runsIn(pid int, dir string) bool {
	candidate := process.Process{Pid: int32(pid)}
	workingFolder, _ := candidate.Cwd()
	command, _ := candidate.Cmdline()
	// Only the last part is compared, since the system reports a working folder with its links resolved.
	name := "/" + filepath.Base(dir) + "/"
	return strings.Contains(workingFolder+"/", name) || strings.Contains(command, name)
}

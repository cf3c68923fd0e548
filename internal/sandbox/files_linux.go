package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
)

// devices are those of this machine that a container gets.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

var deviceLinks = map[string]string{
	"/dev/fd":     "/proc/self/fd",
	"/dev/stdin":  "/proc/self/fd/0",
	"/dev/stdout": "/proc/self/fd/1",
	"/dev/stderr": "/proc/self/fd/2",
}

// A newRoot is the folder that will be the container's root. Its methods take paths of the container, and follow the
// image's links as the container would, never out of the folder.
type newRoot string

// enterOwnFiles assembles the container's files, and leaves nothing else in view. The mounts go with the container.
func enterOwnFiles(container Container) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making the mounts private: %w", err)
	}
	root, err := overlay(container.Image, container.Stage)
	if err != nil {
		return fmt.Errorf("mounting the image, which takes Linux 5.12 or later: %w", err)
	}
	if err := root.furnish(container.Dir); err != nil {
		return fmt.Errorf("making /proc, /dev, /tmp and /etc/hosts: %w", err)
	}
	mounts := slices.Clone(container.Mounts)
	for _, device := range devices {
		mounts = append(mounts, Mount{Source: device, Path: device, ReadOnly: true})
	}
	if err := root.bindAll(mounts); err != nil {
		return err
	}
	if container.ReadOnly {
		if err := makeReadOnly(string(root)); err != nil {
			return err
		}
	}
	return root.enter()
}

// overlay puts a layer of memory over the image.
func overlay(image, stage string) (newRoot, error) {
	lower, err := os.Open(image)
	if err != nil {
		return "", err
	}
	defer lower.Close()
	if err := unix.Mount("tmpfs", stage, "tmpfs", 0, "mode=755"); err != nil {
		return "", err
	}
	if err := os.Chdir(stage); err != nil {
		return "", err
	}
	for _, name := range []string{"upper", "work", "root"} {
		if err := os.Mkdir(name, 0o755); err != nil {
			return "", err
		}
	}
	// No path of the user's goes into the options, where a comma or a colon would break it.
	options := fmt.Sprintf("lowerdir=/proc/self/fd/%d,upperdir=upper,workdir=work,userxattr", lower.Fd())
	return newRoot(filepath.Join(stage, "root")), unix.Mount("overlay", "root", "overlay", 0, options)
}

// furnish adds what a container runtime gives to every container.
func (r newRoot) furnish(workingDir string) error {
	// With /proc read-only, a container cannot change the kernel's settings, even if odhsim runs as root.
	if err := r.mountNew("proc", "/proc", unix.MS_RDONLY|unix.MS_NOEXEC); err != nil {
		return err
	}
	if err := r.mountNew("tmpfs", "/dev", 0); err != nil {
		return err
	}
	for _, dir := range []string{"/tmp", "/dev/shm", workingDir} {
		if _, err := r.makeDir(dir); err != nil {
			return err
		}
	}
	for link, target := range deviceLinks {
		place, err := securejoin.SecureJoin(string(r), link)
		if err != nil {
			return err
		}
		if err := os.Symlink(target, place); err != nil {
			return err
		}
	}
	hostname, err := os.Hostname()
	if err != nil {
		return err
	}
	hosts, err := r.makeFile("/etc/hosts")
	if err != nil {
		return err
	}
	return os.WriteFile(hosts, []byte("127.0.0.1 localhost "+hostname+"\n"), 0o644)
}

func (r newRoot) mountNew(kind, path string, flags uintptr) error {
	place, err := r.makeDir(path)
	if err != nil {
		return err
	}
	if err := unix.Mount(kind, place, kind, flags|unix.MS_NOSUID|unix.MS_NODEV, ""); err != nil {
		return fmt.Errorf("mounting %s: %w", path, err)
	}
	return nil
}

func (r newRoot) makeDir(path string) (place string, err error) {
	place, err = securejoin.SecureJoin(string(r), path)
	if err != nil {
		return "", err
	}
	return place, os.MkdirAll(place, 0o755)
}

func (r newRoot) makeFile(path string) (place string, err error) {
	place, err = securejoin.SecureJoin(string(r), path)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(place), 0o755); err != nil {
		return "", err
	}
	file, err := os.OpenFile(place, os.O_RDONLY|os.O_CREATE, 0o644)
	if err != nil {
		return "", err
	}
	return place, file.Close()
}

// bindAll mounts the outer paths first, and makes them read-only last, since an inner one needs a place in the outer.
func (r newRoot) bindAll(mounts []Mount) error {
	slices.SortStableFunc(mounts, func(a, b Mount) int { return cmp.Compare(filepath.Clean(a.Path), filepath.Clean(b.Path)) })
	var readOnly []string
	for _, mount := range mounts {
		place, err := r.bind(mount)
		if err != nil {
			return fmt.Errorf("mounting %s: %w", mount.Path, err)
		}
		if mount.ReadOnly {
			readOnly = append(readOnly, place)
		}
	}
	for _, place := range readOnly {
		if err := makeReadOnly(place); err != nil {
			return err
		}
	}
	return nil
}

func (r newRoot) bind(mount Mount) (place string, err error) {
	info, err := os.Stat(mount.Source)
	if err != nil {
		return "", err
	}
	makePlace := r.makeFile
	if info.IsDir() {
		makePlace = r.makeDir
	}
	place, err = makePlace(mount.Path)
	if err != nil {
		return "", err
	}
	return place, unix.Mount(mount.Source, place, "", unix.MS_BIND, "")
}

func makeReadOnly(place string) error {
	if err := unix.MountSetattr(unix.AT_FDCWD, place, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return fmt.Errorf("making a mount read-only, which takes Linux 5.12 or later: %w", err)
	}
	return nil
}

// enter stacks the old root on the new one, and then takes it off.
func (r newRoot) enter() error {
	if err := os.Chdir(string(r)); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("detaching this machine's files: %w", err)
	}
	return nil
}

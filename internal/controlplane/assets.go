package controlplane

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// The programs of a control plane.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
)

// Programs lists what an assets folder must hold.
var Programs = []string{Etcd, APIServer, ControllerManager, Scheduler}

// BinaryName is the name of odhsim's own binary in an assets folder that it made.
const BinaryName = "odhsim"

// LinkAssets makes dir an assets folder whose programs are links to binary, which acts on the name it is called by.
func LinkAssets(dir, binary string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range Programs {
		if err := renameio.Symlink(binary, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// ExportAssets makes dir an assets folder with its own copy of binary. It replaces no program but its own links.
func ExportAssets(dir, binary string) error {
	for _, name := range Programs {
		path := filepath.Join(dir, name)
		destination, err := os.Readlink(path)
		if !errors.Is(err, fs.ErrNotExist) && destination != BinaryName {
			return fmt.Errorf("%s is not one of odhsim's links, so it stays: choose an empty folder", path)
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	source, err := os.Open(binary)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := renameio.NewPendingFile(filepath.Join(dir, BinaryName), renameio.WithTempDir(dir), renameio.WithPermissions(0o755))
	if err != nil {
		return err
	}
	defer func() { _ = copied.Cleanup() }()
	if _, err := io.Copy(copied, source); err != nil {
		return err
	}
	if err := copied.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return LinkAssets(dir, BinaryName)
}

// checkAssets returns the absolute path of a folder that holds every program.
func checkAssets(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", fmt.Errorf("finding the assets folder: %w", err)
	}
	for _, name := range Programs {
		if _, err := exec.LookPath(filepath.Join(dir, name)); err != nil {
			return "", fmt.Errorf("the assets folder must hold %v: %w", Programs, err)
		}
	}
	return dir, nil
}

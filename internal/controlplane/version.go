package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// BuiltInMinor is the N of the Kubernetes 1.N that is linked into odhsim.
const BuiltInMinor = 37

const versionTimeout = time.Minute

// AssetsMinor asks the API server in an assets folder for the N of its Kubernetes 1.N.
func AssetsMinor(ctx context.Context, dir string) (int, error) {
	dir, err := checkAssets(dir)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, filepath.Join(dir, APIServer), "--version")
	cmd.Env = environment
	cmd.Stderr = &complaints
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("asking %s for its version: %w\n%s", APIServer, err, strings.TrimSpace(complaints.String()))
	}
	parsed, err := version.ParseGeneric(strings.TrimPrefix(strings.TrimSpace(string(output)), "Kubernetes "))
	if err != nil {
		return 0, fmt.Errorf("asking %s for its version: %w", APIServer, err)
	}
	return int(parsed.Minor()), nil
}

// AssetsAreOurs reports whether the API server in an assets folder is one of odhsim's links to itself.
func AssetsAreOurs(dir string) bool {
	destination, err := os.Readlink(filepath.Join(dir, APIServer))
	return err == nil && destination == BinaryName
}

package controlplane

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Module is odhsim's module path.
const Module = "github.com/odhsim/odhsim"

const lockRetry = 100 * time.Millisecond

// BuildBinary returns the path of an odhsim binary of the same version as this package. It is built on first use,
// under a lock, into the user's cache folder.
func BuildBinary(ctx context.Context) (string, error) {
	source, version, err := ownSource(ctx)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder to build odhsim into, so name an assets folder: %w", err)
	}
	key := version
	if version == "" {
		key = fmt.Sprintf("source-%.6x", sha256.Sum256([]byte(source)))
	}
	dir := filepath.Join(cache, "odhsim", "bin", key)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("making a place for odhsim in the cache folder, which HOME or XDG_CACHE_HOME names: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return "", fmt.Errorf("taking the lock that keeps two builds of odhsim apart: %w", err)
	}
	defer lock.Close()

	binary := filepath.Join(dir, BinaryName)
	works := exec.CommandContext(ctx, binary, "version").Run() == nil
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	// A published version never changes. A source folder can, so go install must look at it each time.
	if works && version != "" {
		return binary, nil
	}
	if !works {
		// go install looks only at the start of the file, and would keep one that has been cut short.
		_ = os.Remove(binary)
	}
	pkg := "./cmd/odhsim"
	if version != "" {
		pkg = Module + "/cmd/odhsim@" + version
	}
	install := exec.CommandContext(ctx, "go", "install", pkg)
	install.Dir = source
	// The caller's flags, such as -mod=vendor, are for its own module. An empty GOFLAGS would let in those of go env -w.
	install.Env = append(install.Environ(), "GOFLAGS=-buildvcs=false", "GOWORK=off", "GOBIN="+dir)
	output, err := install.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return binary, nil
}

// ownSource returns either the published version that this package was compiled from, or its folder.
func ownSource(ctx context.Context) (dir, version string, err error) {
	info, found := debug.ReadBuildInfo()
	if found {
		for _, module := range info.Deps {
			if module.Path == Module && module.Replace == nil && strings.HasPrefix(module.Version, "v") {
				return "", module.Version, nil
			}
		}
	}
	// Test binaries may carry no module list, but they run inside their module.
	module, err := askGo(ctx, "list", "-m", "-json", Module)
	if err != nil {
		return "", "", err
	}
	if module.Replace != nil {
		module = *module.Replace
	}
	if module.Version == "" {
		return module.Dir, "", nil
	}
	if module.Path == Module {
		return "", module.Version, nil
	}
	// go install refuses a fork by its version. A caller that vendors has no folder for it until it is downloaded.
	if module.Dir == "" {
		module, err = askGo(ctx, "mod", "download", "-json", module.Path+"@"+module.Version)
	}
	return module.Dir, "", err
}

// A goModule is what the go command prints about a module.
type goModule struct {
	Path    string
	Version string
	Dir     string
	Replace *goModule
}

func askGo(ctx context.Context, args ...string) (goModule, error) {
	var module goModule
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, &module)
	}
	if err != nil {
		said := string(output) + complaint.String()
		return module, fmt.Errorf("finding odhsim's source with %s, since no assets folder is named: %w\n%s", cmd, err, said)
	}
	return module, nil
}

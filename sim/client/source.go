package client

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
)

const (
	rootModule = "github.com/odhsim/odhsim"
	ownModule  = rootModule + "/sim/client"
)

// A source is what odhsim is built from: either a published version or commit, or the folder of a checkout.
type source struct {
	version string
	folder  string
}

func (s source) cacheKey() string {
	if s.version != "" {
		return s.version
	}
	return fmt.Sprintf("source-%.6x", sha256.Sum256([]byte(s.folder)))
}

// A module is an answer of go list -m -json.
type module struct {
	Path    string
	Version string
	Dir     string
	Replace *module
}

// ownSource returns the source that matches this package.
func ownSource(ctx context.Context) (source, error) {
	info, found := debug.ReadBuildInfo()
	if found {
		for _, dependency := range info.Deps {
			if dependency.Path == ownModule && dependency.Replace == nil && dependency.Version != "(devel)" {
				return sourceOf(module{Path: ownModule, Version: dependency.Version})
			}
		}
	}
	// A test binary may carry no module list, but it runs inside its module.
	var complaint bytes.Buffer
	list := exec.CommandContext(ctx, "go", "list", "-m", "-json", ownModule)
	list.Stderr = &complaint
	output, err := list.Output()
	if err != nil {
		return source{}, fmt.Errorf("finding the version of %s with go list: %w\n%s", ownModule, err, &complaint)
	}
	var listed module
	if err := json.Unmarshal(output, &listed); err != nil {
		return source{}, fmt.Errorf("reading the output of go list: %w", err)
	}
	return sourceOf(listed)
}

var pseudoVersion = regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})$`)

func sourceOf(client module) (source, error) {
	if client.Replace != nil {
		client = *client.Replace
	}
	if client.Version == "" {
		root := filepath.Dir(filepath.Dir(client.Dir))
		if _, err := os.Stat(filepath.Join(root, "cmd", "odhsim")); err != nil {
			return source{}, fmt.Errorf("%s is not in a checkout of odhsim: %w", client.Dir, err)
		}
		return source{folder: root}, nil
	}
	if client.Path != ownModule {
		return source{}, fmt.Errorf("go install cannot build the fork %s: replace the module by a checkout of it", client.Path)
	}
	// A pseudo-version builds on this module's last tag, which the root module may not have. The commit is the same.
	commit := pseudoVersion.FindStringSubmatch(client.Version)
	if commit != nil {
		return source{version: commit[1]}, nil
	}
	return source{version: client.Version}, nil
}

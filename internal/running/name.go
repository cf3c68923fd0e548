package running

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/odhsim/odhsim/internal/workspace"
)

const (
	// firstName is that of a cluster whose user gives none. The next is odh-2.
	firstName = "odh"
	// Clusters that take a name at the same instant each see the other, so both step back and try again.
	namingAttempts = 100
	namingBackoff  = 30 * time.Millisecond
)

// CheckName refuses a name that would be awkward to type or to print. The empty name asks for the first free one.
func CheckName(name string) error {
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("cluster name %q must be at most 63 lower-case letters, digits and hyphens, with no hyphen at either end", name)
	}
	return nil
}

// takeName makes a workspace known by a name that no other running cluster has.
func takeName(space *workspace.Workspace, wanted string) (string, error) {
	path := space.Path(nameFile)
	for range namingAttempts {
		name, err := chooseName(wanted, namesBeside(space))
		if err != nil {
			return "", err
		}
		if err := renameio.WriteFile(path, []byte(name), 0o600, renameio.WithTempDir(space.Dir)); err != nil {
			return "", fmt.Errorf("recording the cluster's name: %w", err)
		}
		if !slices.Contains(namesBeside(space), name) {
			return name, nil
		}
		if err := os.Remove(path); err != nil {
			return "", fmt.Errorf("giving up a name that another cluster has taken: %w", err)
		}
		time.Sleep(rand.N(namingBackoff))
	}
	return "", fmt.Errorf("other clusters have taken the chosen name %d times over", namingAttempts)
}

func namesBeside(space *workspace.Workspace) []string {
	var names []string
	for _, other := range List() {
		if other.dir != space.Dir {
			names = append(names, other.Name)
		}
	}
	return names
}

func chooseName(wanted string, taken []string) (string, error) {
	if slices.Contains(taken, wanted) {
		return "", fmt.Errorf("a cluster named %[1]s is running: stop it with odhsim down %[1]s, or choose another name", wanted)
	}
	if wanted != "" {
		return wanted, nil
	}
	name := firstName
	for number := 2; slices.Contains(taken, name); number++ {
		name = fmt.Sprint(firstName, "-", number)
	}
	return name, nil
}

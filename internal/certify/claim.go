package certify

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
)

// CheckTarget refuses a target file whose certification could not end well, before an hour is spent on it.
func CheckTarget(file *target.File) error {
	if file.Cluster != nil {
		return file.ErrorAt("cluster", "certification needs the simulator, so the target must have programs")
	} else if file.Release == "" {
		return file.ErrorAt("name", "a target needs a release to be certified")
	}
	for i, feature := range file.Supports {
		if !slices.Contains(Features, feature) {
			return file.ErrorAt(fmt.Sprint("supports ", i), "unknown feature %q: choose from %s", feature, strings.Join(Features, ", "))
		}
	}
	// A waiver of a check that has since been retired does no harm.
	names, err := checkNames()
	if err != nil {
		return err
	}
	for i, waiver := range file.Waivers {
		if !names[waiver.Check] {
			return file.ErrorAt(fmt.Sprint("waivers ", i), "there is no check %q: copy its name from a certificate", waiver.Check)
		}
	}
	return nil
}

// NewClaim describes a running target. file is nil for the reference.
func NewClaim(ctx context.Context, cluster *testbed.Cluster, file *target.File, odhsim, reproduce string) (claim reports.Claim, err error) {
	claim = reports.Claim{
		Name: cluster.Target.Name, Release: cluster.Target.Release, SelfTest: file == nil, Supports: Features, Binaries: map[string]string{}, CRDs: map[string]string{},
		Setting: reports.Setting{
			Odhsim: odhsim, Suite: suiteDigest(), Kubernetes: cluster.Version, Fleet: cluster.FleetName(), Flavour: cluster.Target.Flavour.Name,
			OpenShift: cluster.OpenShift, PlatformRelease: cluster.PlatformRelease(), Seed: Seed, Reproduce: reproduce,
			Simulated: []string{"nodes, kubelets and accelerators", "containers: none runs", "OpenShift's APIs", "prerequisite operators", "workload controllers", "the image registry"},
		},
	}
	for _, project := range api.Projects {
		if file == nil || slices.Contains(file.Implements, project) {
			claim.Implements = append(claim.Implements, string(project))
		} else {
			claim.Setting.Simulated = append(claim.Setting.Simulated, "the controllers of "+string(project))
		}
	}
	self, err := os.Executable()
	own, unreadable := fileDigest(self)
	if err = errors.Join(err, unreadable); file == nil {
		claim.Binaries["odhsim"] = own
	} else {
		claim.Contact, claim.Supports = file.Contact, append([]string{}, file.Supports...)
		for _, program := range file.Programs {
			claim.Binaries[program.Name], unreadable = fileDigest(program.Command)
			// The reference is no less ours for running as a process.
			claim.SelfTest, err = claim.SelfTest || claim.Binaries[program.Name] == own, errors.Join(err, unreadable)
		}
		claim.Waivers = waivers(file)
	}
	for _, kind := range api.InScope {
		if crd := new(apiextensionsv1.CustomResourceDefinition); slices.Contains(claim.Implements, string(api.ProjectOf(kind.Group))) {
			name := api.CRDName(kind)
			err = errors.Join(err, client.IgnoreNotFound(cluster.Client.Get(ctx, client.ObjectKey{Name: name}, crd)))
			versions, _ := json.Marshal(crd.Spec.Versions)
			claim.CRDs[name] = fmt.Sprintf("sha256:%x", sha256.Sum256(versions))
		}
	}
	return claim, err
}

func waivers(file *target.File) map[string]string {
	if len(file.Waivers) == 0 {
		return nil
	}
	reasons := map[string]string{}
	for _, waiver := range file.Waivers {
		reasons[waiver.Check] = waiver.Reason
	}
	return reasons
}

func fileDigest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}

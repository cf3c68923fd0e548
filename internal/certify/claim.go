package certify

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/bundle"
	"github.com/odhsim/odhsim/internal/image"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
)

// CheckTarget refuses a target file whose certification could not end well, before an hour is spent on it.
func CheckTarget(file *target.File) error {
	if file.Cluster != nil {
		return file.ErrorAt("cluster", "certification needs the simulator, so the target must have programs")
	}
	if len(file.Implements) == 0 && !file.IsModule() {
		return file.ErrorAt("implements", "the target implements none of the projects and is no module, so there is nothing to certify")
	}
	if file.Release == "" {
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

const noContainers = "containers: none runs"

// alwaysSimulated is what no certificate says anything about.
var alwaysSimulated = []string{
	"nodes, kubelets and accelerators", noContainers, "OpenShift's APIs",
	"prerequisite operators", "workload controllers", "the image registry",
}

// NewClaim describes a running target. file is nil for the reference.
func NewClaim(ctx context.Context, cluster *testbed.Info, file *target.File, odhsim, reproduce string) (reports.Claim, error) {
	claim := reports.Claim{
		Name:     cluster.Target.Name,
		Release:  cluster.Target.Release,
		Supports: Features,
		Setting: reports.Setting{
			Odhsim:          odhsim,
			Suite:           suiteDigest(),
			Kubernetes:      cluster.Kubernetes,
			OpenShift:       cluster.OpenShift,
			Fleet:           cluster.FleetName,
			Flavour:         cluster.Target.Flavour.Name,
			PlatformRelease: cluster.PlatformRelease,
			KMMRelease:      cluster.Release.KMM().Version.String(),
			Seed:            Seed,
			Reproduce:       reproduce,
			Simulated:       slices.Clone(alwaysSimulated),
		},
	}
	if file != nil {
		claim.Contact = file.Contact
		claim.Supports = append([]string{}, file.Supports...)
		claim.Waivers = waivers(file)
	}
	for _, project := range api.Projects {
		if file == nil || slices.Contains(file.Implements, project) {
			claim.Implements = append(claim.Implements, string(project))
		} else {
			claim.Setting.Simulated = append(claim.Setting.Simulated, "the controllers of "+string(project))
		}
	}
	if cluster.Target.Module != nil {
		claim.Implements = []string{string(module)}
	}
	err := addBinaries(&claim, file)
	if err != nil {
		return claim, fmt.Errorf("taking the digests of the programs: %w", err)
	}
	err = addCRDs(ctx, &claim, cluster.Client, cluster.Target.OwnCRDs)
	if err != nil {
		return claim, fmt.Errorf("taking the digests of the CRDs: %w", err)
	}
	return claim, nil
}

// AddShipped adds the digests of a target's images, and of its bundle, which may be nil.
func AddShipped(claim *reports.Claim, images []*image.Image, installed *bundle.Bundle) {
	if installed != nil {
		claim.Bundle = map[string]string{installed.Name: installed.Digest}
	}
	if len(images) == 0 {
		return
	}
	claim.Images = map[string]string{}
	for _, given := range images {
		claim.Images[given.Name] = given.Digest
	}
	simulated := claim.Setting.Simulated
	simulated[slices.Index(simulated, noContainers)] = "containers, apart from those of the listed images"
}

func addBinaries(claim *reports.Claim, file *target.File) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	own, err := fileDigest(self)
	if err != nil {
		return err
	}
	if file == nil {
		claim.Binaries = map[string]string{"odhsim": own}
		claim.SelfTest = true
		return nil
	}
	claim.Binaries = map[string]string{}
	for _, program := range file.Programs {
		digest, err := fileDigest(program.Command)
		if err != nil {
			return err
		}
		claim.Binaries[program.Name] = digest
		// The reference is no less ours for running as a process.
		claim.SelfTest = claim.SelfTest || digest == own
	}
	for _, given := range file.Images {
		if given.Binary == "" {
			continue
		}
		digest, err := fileDigest(given.Binary)
		if err != nil {
			return err
		}
		claim.Binaries[given.Name] = digest
		claim.SelfTest = claim.SelfTest || digest == own
	}
	return nil
}

func addCRDs(ctx context.Context, claim *reports.Claim, c client.Reader, own []string) error {
	names := slices.Clone(own)
	for _, kind := range api.InScope {
		if slices.Contains(claim.Implements, string(api.ProjectOf(kind.Group))) {
			names = append(names, api.CRDName(kind))
		}
	}
	claim.CRDs = map[string]string{}
	for _, name := range names {
		var crd apiextensionsv1.CustomResourceDefinition
		err := c.Get(ctx, client.ObjectKey{Name: name}, &crd)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		versions, _ := json.Marshal(crd.Spec.Versions)
		claim.CRDs[name] = fmt.Sprintf("sha256:%x", sha256.Sum256(versions))
	}
	return nil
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

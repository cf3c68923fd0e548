// Package scaffold writes a target file from what an operator's project already has.
package scaffold

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"go.yaml.in/yaml/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/bundle"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/workspace"
)

// Options say what a target is made from.
type Options struct {
	// Sources are kustomizations, manifests, a bundle, or a checkout that has one of those in the usual place.
	Sources []string
	// Binaries and Archives are paths, each with NAME= in front if the name of its image cannot be told from the manifests.
	Binaries, Archives []string
	// Folders are PLACE=PATH, for what the operator's image holds besides its binary.
	Folders []string
	Release string
	// Out is the file to write.
	Out string
}

// A draft is a target file in the making.
type draft struct {
	Options
	file    target.File
	objects []manifest.Object
	// notes are what the user may have to add.
	notes []string
}

// Write writes a target file, and never replaces one. It returns what it could not work out.
func Write(options Options) (notes []string, err error) {
	if _, err := os.Lstat(options.Out); err == nil {
		return nil, errExists(options.Out)
	}
	d := &draft{Options: options, file: target.File{Version: target.FormatVersion, Implements: []api.Project{}}}
	if err := d.readSources(); err != nil {
		return nil, err
	}
	if err := d.addImages(); err != nil {
		return nil, err
	}
	if err := d.describeRole(); err != nil {
		return nil, err
	}
	return d.notes, d.store()
}

func errExists(path string) error {
	return fmt.Errorf("%s exists, and odhsim replaces no file: choose another --out", path)
}

func (d *draft) notef(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// withinCheckout returns the manifests of a project that has them where kubebuilder or the Operator SDK puts them, or else path.
func withinCheckout(path string) string {
	if manifest.KustomizationAt(path) != "" || bundle.IsAt(path) {
		return path
	}
	overlay := filepath.Join(path, "config", "default")
	if manifest.KustomizationAt(overlay) != "" {
		return overlay
	}
	bundled := filepath.Join(path, "bundle")
	if bundle.IsAt(bundled) {
		return bundled
	}
	return path
}

func (d *draft) readSources() error {
	for _, given := range d.Sources {
		source := withinCheckout(given)
		if bundle.IsAt(source) {
			if err := d.readBundle(source); err != nil {
				return err
			}
			continue
		}
		objects, err := manifest.Build(source)
		if err != nil {
			return err
		}
		d.objects = append(d.objects, objects...)
		d.file.Install = append(d.file.Install, d.asWritten(source))
	}
	if len(target.ImagesOf(d.objects)) == 0 {
		return fmt.Errorf("there is no Deployment in %s, so there is no operator to run", strings.Join(d.Sources, ", "))
	}
	return nil
}

func (d *draft) readBundle(path string) error {
	if d.file.Bundle != "" {
		return errors.New("a target has one bundle, and two were given")
	}
	space, err := workspace.New()
	if err != nil {
		return err
	}
	defer space.Close()
	read, err := bundle.Read(path, space.Path("bundle"))
	if err != nil {
		return err
	}
	d.objects = append(d.objects, read.Objects(api.ODH.OperatorNamespace)...)
	d.file.Bundle = d.asWritten(path)
	d.file.Name, _, _ = strings.Cut(read.Name, ".")
	d.file.Release = read.Version
	return nil
}

// asWritten returns a path as the target file must have it: from that file's folder.
func (d *draft) asWritten(path string) string {
	absolute, _ := filepath.Abs(path)
	folder, _ := filepath.Abs(filepath.Dir(d.Out))
	relative, err := filepath.Rel(folder, absolute)
	if err != nil {
		return literal(absolute)
	}
	return literal(relative)
}

// literal keeps a text from being read as one with variables.
func literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// describeRole works out from the CRDs whether the target is one of the three projects, a module, or neither.
func (d *draft) describeRole() error {
	crds, err := target.CRDsAmong(d.objects)
	if err != nil {
		return err
	}
	d.file.Release = strings.TrimPrefix(cmp.Or(d.Release, d.file.Release), "v")
	if _, err := semver.Parse(cmp.Or(d.file.Release, "0.0.0")); err != nil {
		return fmt.Errorf("--release %q is not a version such as 3.4.0", d.Release)
	}
	for _, kind := range []schema.GroupVersionKind{api.DataScienceCluster, api.PreflightValidation, api.Operator} {
		if slices.ContainsFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Name == api.CRDName(kind) }) {
			d.file.Implements = append(d.file.Implements, api.ProjectOf(kind.Group))
		}
	}
	switch {
	case slices.Contains(d.file.Implements, api.ProjectODH):
		return d.describePlatform()
	case len(d.file.Implements) == 0:
		d.describeModule(crds)
	}
	return nil
}

func (d *draft) describePlatform() error {
	if d.file.Release == "" {
		return errors.New("this is the platform's operator, which is compared with its own release: give its version with --release")
	}
	d.file.Defects = release.ForOperator(d.file.Release).Defects
	if strings.HasPrefix(d.file.Name, api.RHOAI.Package) {
		d.file.Flavour = api.RHOAI.Name
	}
	return nil
}

func (d *draft) describeModule(crds []*apiextensionsv1.CustomResourceDefinition) {
	var kinds, keys []string
	for _, crd := range crds {
		if crd.Spec.Group != api.ComponentGroup.Group || crd.Spec.Scope != apiextensionsv1.ClusterScoped {
			continue
		}
		kinds = append(kinds, crd.Spec.Names.Kind)
		for _, component := range release.Newest().Components {
			if component.Kind == crd.Spec.Names.Kind && component.Key != "" {
				keys = append(keys, component.Key)
			}
		}
	}
	switch {
	case len(keys) == 1:
		d.file.Replaces = keys
	case len(kinds) == 1:
		d.file.Module = &target.Module{Kind: kinds[0]}
		d.notef("the platform does not know a %s: if its object needs a spec, add that under module", kinds[0])
	case len(kinds) > 1:
		d.notef("each of %s could be the module's kind: name one under replaces or module", strings.Join(kinds, ", "))
	default:
		d.notef("it has no cluster-scoped CRD in %s, so it is no module, and needs features of your own", api.ComponentGroup.Group)
	}
}

// store leaves no file unless that is one that odhsim reads.
func (d *draft) store() error {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(d.file); err != nil {
		return fmt.Errorf("encoding the target: %w", err)
	}
	out, err := os.OpenFile(d.Out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return errExists(d.Out)
	}
	if err != nil {
		return err
	}
	_, err = out.Write(text.Bytes())
	err = errors.Join(err, out.Close())
	if err == nil {
		_, err = target.Load(d.Out)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("no target was written: %w", err), os.Remove(d.Out))
	}
	return nil
}

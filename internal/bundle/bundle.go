// Package bundle reads an OLM bundle, and works out what OLM would create for it.
package bundle

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"golang.org/x/mod/sumdb/dirhash"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/image"
	"github.com/odhsim/odhsim/internal/manifest"
)

const manifestsFolder = "manifests"

// A Bundle is a ClusterServiceVersion and the objects that come with it.
type Bundle struct {
	Name, Version string
	// Digest is that of an image's manifest or, for a folder, a hash of the files in its manifests folder.
	Digest string

	csv     operators.ClusterServiceVersion
	written manifest.Object
	others  []manifest.Object
}

// IsAt reports whether a path is meant as a bundle: a folder with OLM's annotations, or an image.
func IsAt(path string) bool {
	return exists(filepath.Join(path, "metadata", "annotations.yaml")) || isImage(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isImage(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	if info.IsDir() {
		return exists(filepath.Join(path, "oci-layout"))
	}
	return strings.EqualFold(filepath.Ext(path), ".tar")
}

// Read reads a bundle's folder, or its image. An image is unpacked in scratch, which must be private.
func Read(path, scratch string) (*Bundle, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() && !isImage(path) {
		return readFolder(path)
	}
	b, err := readImage(path, scratch)
	if err != nil {
		return nil, fmt.Errorf("the bundle in %s: %w", path, err)
	}
	return b, nil
}

func readImage(archive, scratch string) (*Bundle, error) {
	unpacked := filepath.Join(scratch, "archive")
	root := filepath.Join(scratch, "bundle")
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, err
	}
	opened, err := image.Open(archive, unpacked)
	if err != nil {
		return nil, err
	}
	digest, err := opened.Digest()
	if err != nil {
		return nil, err
	}
	if err := image.Unpack(opened, root); err != nil {
		return nil, err
	}
	b, err := readFolder(root)
	if err != nil {
		// The private folder is gone by the time that the user reads this.
		return nil, errors.New(strings.ReplaceAll(err.Error(), root, ""))
	}
	b.Digest = digest.String()
	b.written.Source = manifest.Document{File: archive}
	for i := range b.others {
		b.others[i].Source = b.written.Source
	}
	return b, nil
}

func readFolder(path string) (*Bundle, error) {
	folder := filepath.Join(path, manifestsFolder)
	if !exists(folder) {
		return nil, fmt.Errorf("%s: an OLM bundle has this folder, and this one does not", folder)
	}
	objects, err := manifest.Load(folder)
	if err != nil {
		return nil, err
	}
	b := &Bundle{}
	b.others = slices.DeleteFunc(slices.Clone(objects), isCSV)
	if count := len(objects) - len(b.others); count != 1 {
		return nil, fmt.Errorf("%s holds %d ClusterServiceVersions, and must hold one", folder, count)
	}
	b.written = objects[slices.IndexFunc(objects, isCSV)]
	if err := api.Reshape(b.written.Object, &b.csv); err != nil {
		return nil, b.written.Source.Errorf(nil, "reading the ClusterServiceVersion: %v", err)
	}
	b.Name = b.csv.Name
	b.Version = b.csv.Spec.Version.String()
	b.Digest, err = dirhash.HashDir(folder, manifestsFolder, dirhash.Hash1)
	if err != nil {
		return nil, fmt.Errorf("hashing %s: %w", folder, err)
	}
	return b, b.check()
}

func isCSV(obj manifest.Object) bool { return obj.GetKind() == api.ClusterServiceVersion.Kind }

// check refuses what OLM would refuse, and what odhsim cannot install.
func (b *Bundle) check() error {
	spec := b.csv.Spec
	at := func(field, format string, args ...any) error {
		return b.written.Source.Errorf(strings.Fields("spec "+field), format, args...)
	}
	if !b.supports(operators.InstallModeTypeAllNamespaces) && !b.supports(operators.InstallModeTypeOwnNamespace) {
		return at("installModes", "odhsim installs a bundle for AllNamespaces or OwnNamespace, and this one supports neither")
	}
	if len(spec.APIServiceDefinitions.Owned) > 0 {
		return at("apiservicedefinitions", "odhsim cannot install a bundle that owns an aggregated API")
	}
	for i, owned := range spec.CustomResourceDefinitions.Owned {
		if !b.hasCRD(owned.Name) {
			return at(fmt.Sprint("customresourcedefinitions owned ", i), "the bundle owns the CRD %s, and does not hold it", owned.Name)
		}
	}
	for i, webhook := range spec.WebhookDefinitions {
		field := fmt.Sprint("webhookdefinitions ", i)
		servesIt := func(deployment operators.StrategyDeploymentSpec) bool {
			return deployment.Name == webhook.DeploymentName
		}
		if !slices.ContainsFunc(spec.InstallStrategy.StrategySpec.DeploymentSpecs, servesIt) {
			return at(field+" deploymentName", "the bundle has no deployment %q", webhook.DeploymentName)
		}
		if !slices.Contains(webhookTypes, webhook.Type) {
			return at(field+" type", "%q is no type of webhook: choose from %v", webhook.Type, webhookTypes)
		}
		for _, name := range webhook.ConversionCRDs {
			if !b.hasCRD(name) {
				return at(field+" conversionCRDs", "the webhook converts %s, which the bundle does not hold", name)
			}
		}
	}
	return nil
}

func (b *Bundle) supports(mode operators.InstallModeType) bool {
	return slices.Contains(b.csv.Spec.InstallModes, operators.InstallMode{Type: mode, Supported: true})
}

func (b *Bundle) hasCRD(name string) bool {
	return slices.ContainsFunc(b.others, func(obj manifest.Object) bool {
		return obj.GroupVersionKind() == api.CRD && obj.GetName() == name
	})
}

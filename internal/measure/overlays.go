package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// manyOverlays is how many overlays are compared with one.
const manyOverlays = 30

// switchable are components that need no other operator. Five of them make 32 different platforms.
var switchable = []string{"dashboard", "ray", "feastoperator", "trainingoperator", "modelregistry"}

// platformWith returns a DataScienceCluster in which each bit of a number removes one component.
func platformWith(removed int) string {
	text := "apiVersion: datasciencecluster.opendatahub.io/v2\nkind: DataScienceCluster\nmetadata: {name: default-dsc}\n" +
		"spec:\n  components:\n    workbenches: {managementState: Managed}\n"
	for bit, component := range switchable {
		state := "Managed"
		if removed&(1<<bit) != 0 {
			state = "Removed"
		}
		text += fmt.Sprintf("    %s: {managementState: %s}\n", component, state)
	}
	return text
}

const teamNotebook = "apiVersion: kubeflow.org/v1\nkind: Notebook\nmetadata: {name: lab}\n" +
	"spec: {template: {spec: {containers: [{name: lab, image: example.test/lab}]}}}\n"

// overlayShapes give the kustomization and the own file of a repository's nth overlay.
var overlayShapes = []struct {
	name string
	of   func(n int) (kustomization, own string)
}{
	{"teams on one platform", func(n int) (string, string) {
		return fmt.Sprintf("namespace: team-%d\nresources: [own.yaml]", n), teamNotebook
	}},
	{"each with the base's platform", func(n int) (string, string) {
		return fmt.Sprintf("namespace: team-%d\nresources: [../base, own.yaml]", n), teamNotebook
	}},
	{"each with another platform", func(n int) (string, string) {
		return "resources: [../base]\npatches: [{path: own.yaml}]", platformWith(n)
	}},
}

// overlays says how much longer a check of many overlays takes than that of one.
func (s speedTest) overlays(ctx context.Context) (string, error) {
	var figures []string
	for _, shape := range overlayShapes {
		var seconds []float64
		for _, count := range []int{1, manyOverlays} {
			folder, err := s.writeOverlays(count, shape.of)
			if err != nil {
				return "", fmt.Errorf("writing the overlays: %w", err)
			}
			result, err := s.today.run(ctx, "check", folder)
			if err != nil {
				return "", err
			}
			seconds = append(seconds, result.Seconds)
		}
		figures = append(figures, fmt.Sprintf("%s %.1f s and %.1f s: %.1fx", shape.name, seconds[0], seconds[1], seconds[1]/seconds[0]))
	}
	return strings.Join(figures, "; ") + " (at most 3x)", nil
}

func (s speedTest) writeOverlays(count int, overlay func(n int) (string, string)) (string, error) {
	folder, err := os.MkdirTemp(s.dir, "repository")
	if err != nil {
		return "", err
	}
	files := map[string]string{"base/kustomization.yaml": "resources: [platform.yaml]", "base/platform.yaml": platformWith(0)}
	for n := range count {
		kustomization, own := overlay(n)
		files[fmt.Sprintf("overlay-%d/kustomization.yaml", n)] = kustomization
		files[fmt.Sprintf("overlay-%d/own.yaml", n)] = own
	}
	for name, content := range files {
		path := filepath.Join(folder, name)
		err = os.MkdirAll(filepath.Dir(path), 0o700)
		if err != nil {
			return "", err
		}
		err = os.WriteFile(path, []byte(content), 0o600)
		if err != nil {
			return "", err
		}
	}
	return folder, nil
}

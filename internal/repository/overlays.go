package repository

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/odhsim/odhsim/internal/reports"
)

// overlays is what became of the folders that have a kustomization.
type overlays struct {
	inputs     []Cluster
	passedOver []reports.Omission
	// read holds the canonical path of each file that has been read.
	read map[string]bool
}

// buildOverlays builds each folder that no other one builds on, or that was named.
func buildOverlays(folders, named []string, options Options) (overlays, error) {
	result := overlays{read: map[string]bool{}}
	builds := runBuilds(folders)
	builtOn := map[string]bool{}
	for _, b := range builds {
		for _, file := range b.files {
			result.read[file] = true
			if isKustomization(file) && filepath.Dir(file) != b.root {
				builtOn[filepath.Dir(file)] = true
			}
		}
	}
	// Every folder of a cycle is built on by another, so they must be dealt with before bases are.
	reported := map[string]bool{}
	for _, b := range builds {
		wanted := isNamed(b.folder, named)
		switch {
		case b.cycle != nil:
			result.addCycle(b, reported, options)
		case !wanted && builtOn[b.root]:
			result.passOver(b, reasonBase)
		case !wanted && b.component:
			result.passOver(b, reasonComponent)
		case b.component:
			return result, fmt.Errorf("%s is a kustomize component: name an overlay that uses it", b.folder)
		case b.err != nil:
			return result, b.err
		default:
			result.inputs = append(result.inputs, b.input)
		}
	}
	return result, nil
}

// runBuilds builds each folder once, in order of name.
func runBuilds(folders []string) []*build {
	var builds []*build
	seen := map[string]bool{}
	for _, folder := range slices.Sorted(slices.Values(folders)) {
		if !seen[canonical(folder)] {
			seen[canonical(folder)] = true
			builds = append(builds, runBuild(folder))
		}
	}
	return builds
}

func isNamed(folder string, named []string) bool {
	return slices.ContainsFunc(named, func(path string) bool {
		if isKustomization(path) {
			path = filepath.Dir(path)
		}
		return canonical(path) == canonical(folder)
	})
}

func (o *overlays) passOver(b *build, reason string) {
	o.passedOver = append(o.passedOver, reports.Omission{Path: b.folder, Reason: reason})
}

// addCycle reports a cycle once, and not again from each of its folders.
func (o *overlays) addCycle(b *build, reported map[string]bool, options Options) {
	if reported[b.root] {
		return
	}
	if !options.WorthJudging(b.cycle.objects) {
		o.passOver(b, reasonIdleCycle)
		return
	}
	for _, folder := range b.cycle.members {
		reported[canonical(folder)] = true
	}
	fault := b.cycle.fault
	problem := Problem{Subject: "Kustomization " + b.folder, Topic: "cycle", File: fault.File, Line: fault.Line, Text: fault.Message}
	problem.Certain = true
	o.inputs = append(o.inputs, Cluster{Name: b.folder, Problems: []Problem{problem}})
}

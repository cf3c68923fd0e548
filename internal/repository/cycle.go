package repository

import (
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/manifest"
)

// findCycle returns where a kustomization comes to include itself, or nil. kustomize itself stops there without a line.
func (t *tree) findCycle(start *kustomization) *manifest.Error {
	return t.followChain(start, []string{start.folder}, map[*kustomization]bool{})
}

// followChain visits what the last kustomization of a chain of folders includes.
func (t *tree) followChain(last *kustomization, chain []string, visited map[*kustomization]bool) *manifest.Error {
	if last == nil || visited[last] {
		return nil
	}
	visited[last] = true
	for _, ref := range last.references {
		if !ref.isFolder {
			continue
		}
		// kustomize also calls it a cycle if a folder includes one above it.
		if slices.ContainsFunc(chain, func(folder string) bool { return holds(ref.path, folder) }) {
			return &manifest.Error{File: last.file.path, Line: ref.line, Message: describeCycle(chain, ref.path)}
		}
		fault := t.followChain(t.kustomization(ref.path), append(slices.Clone(chain), ref.path), visited)
		if fault != nil {
			return fault
		}
	}
	return nil
}

func describeCycle(chain []string, closing string) string {
	message := "kustomize cannot build a cycle: " + strings.Join(chain, " includes ") + " includes " + closing
	if !slices.ContainsFunc(chain, func(folder string) bool { return canonical(folder) == canonical(closing) }) {
		message += ", which is a folder above it"
	}
	return message
}

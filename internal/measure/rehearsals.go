package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// withoutMesh switches off what 2.25 has by default, and what would block its upgrade.
const withoutMesh = `apiVersion: dscinitialization.opendatahub.io/v1
kind: DSCInitialization
metadata: {name: default-dsci}
spec: {serviceMesh: {managementState: Removed}}
---
`

// rehearsed is a platform with a workload that every release takes, so that each rehearsal runs to its end.
const rehearsed = `apiVersion: datasciencecluster.opendatahub.io/v1
kind: DataScienceCluster
metadata: {name: default-dsc}
spec:
  components:
    dashboard: {managementState: Managed}
    workbenches: {managementState: Managed}
    datasciencepipelines: {managementState: Managed}
    ray: {managementState: Managed}
    modelregistry: {managementState: Managed}
---
` + teamNotebook

var upgradeSteps = []struct{ from, to, input string }{
	{"2.25", "3.3", withoutMesh + rehearsed},
	{"3.3", "3.4", rehearsed},
	{"3.4", "3.5", rehearsed},
}

// rehearsals says how much longer each step of an upgrade takes than a check of the same input on the release that it starts from.
func (s speedTest) rehearsals(ctx context.Context) (string, error) {
	input := filepath.Join(s.dir, "rehearsed.yaml")
	var figures []string
	for _, step := range upgradeSteps {
		err := os.WriteFile(input, []byte(step.input), 0o600)
		if err != nil {
			return "", fmt.Errorf("writing the input: %w", err)
		}
		checked, err := s.today.run(ctx, "check", input, "--release", step.from)
		if err != nil {
			return "", err
		}
		upgraded, err := s.today.run(ctx, "upgrade", input, "--release", step.from, "--to", step.to)
		if err != nil {
			return "", err
		}
		ratio := upgraded.Seconds / checked.Seconds
		const form = "%s to %s %.1f s, check %.1f s: %.1fx"
		figures = append(figures, fmt.Sprintf(form, step.from, step.to, upgraded.Seconds, checked.Seconds, ratio))
	}
	return strings.Join(figures, "; ") + " (at most 3x)", nil
}

// Package certify groups the checks into requirements and profiles, and issues and verifies certificates.
package certify

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
)

// Profiles are in the order that reports use.
var Profiles = []string{"platform", "conversion", "admission", "hardware", "preflight", "olm", "resilience", "upgrade", "latency", "module"}

// Features are what a target can declare, to be judged on the extended requirements too.
var Features = []string{"accelerators", "kueue", "monitoring", "driver-builds", "preflight-ocp", "upgrades"}

// A Requirement is a named group of checks. An ID is never given another meaning, and these two are retired:
// accelerators and hardware-faults.
type Requirement struct {
	ID, Profile string
	Project     api.Project
	// Feature is empty for a core requirement.
	Feature string
	// File is the built-in feature that holds its scenarios; it is empty for generated checks.
	File string
	// Source is where the project defines the behaviour.
	Source string
}

const (
	odh = api.ProjectODH
	kmm = api.ProjectKMM
	olm = api.ProjectOLM
	// module is what a module operator implements. It is no project of the reference's.
	module api.Project = "module"
)

// Requirements lists them all.
var Requirements = []Requirement{
	{"start-up", "platform", odh, "", "platform/start-up", "cmd/main.go, pkg/cluster"},
	{"initialization", "platform", odh, "", "platform/initialization", "internal/controller/dscinitialization"},
	{"services", "platform", odh, "", "platform/services", "internal/controller/services"},
	{"ca-bundle", "platform", odh, "", "platform/ca-bundle", "internal/controller/services/certconfigmapgenerator"},
	{"status", "platform", odh, "", "platform/status", "internal/controller/datasciencecluster"},
	{"components", "platform", odh, "", "platform/components", "internal/controller/components"},
	{"options", "platform", odh, "", "platform/options", "internal/controller/components"},
	{"preconditions", "platform", odh, "", "platform/preconditions", "internal/controller/components"},
	{"dependencies", "platform", odh, "", "platform/dependencies", "pkg/controller/actions/dependency"},
	{"kserve", "platform", odh, "", "platform/kserve", "internal/controller/components/kserve"},
	{"queues", "platform", odh, "kueue", "platform/kueue", "internal/controller/components/kueue"},
	{"monitoring", "platform", odh, "monitoring", "platform/monitoring", "internal/controller/services/monitoring"},
	{"exporters", "platform", odh, "monitoring", "platform/monitoring-exporters", "internal/controller/services/monitoring"},

	{"dsc-versions", "conversion", odh, "", "conversion/datasciencecluster", "api/datasciencecluster/v1"},
	{"dsci-versions", "conversion", odh, "", "conversion/dscinitialization", "api/dscinitialization/v1"},
	{"profile-versions", "conversion", odh, "", "conversion/hardwareprofile", "api/infrastructure"},
	{"older-clients", "conversion", odh, "", "conversion/older-clients", "api/datasciencecluster/v1"},
	{"ai-gateway-versions", "conversion", odh, "", "conversion/ai-gateway", "api/datasciencecluster/v1"},
	{"conversion-invariants", "conversion", odh, "", "", "Kubernetes' deprecation policy, rule 2"},

	{"served-crds", "admission", odh, "", "", "api"},
	{"defaults", "admission", odh, "", "admission/defaults", "api, internal/webhook/datasciencecluster"},
	{"immutability", "admission", odh, "", "admission/immutable-fields", "api"},
	{"singletons", "admission", odh, "", "admission/singletons", "internal/webhook/dscinitialization"},
	{"v1-admission", "admission", odh, "", "admission/v1-only", "internal/webhook, in the branch rhoai-2.25 of rhods-operator"},
	{"kueue-managed", "admission", odh, "", "admission/kueue-managed", "internal/webhook/datasciencecluster"},
	{"monitoring-rules", "admission", odh, "", "admission/monitoring-rules", "api/services/v1alpha1"},
	{"bundle-validation", "admission", odh, "", "admission/ca-bundle", "internal/webhook/dscinitialization"},
	{"profile-schema", "admission", odh, "", "admission/profile-schema", "api/infrastructure"},
	{"queue-label", "admission", odh, "kueue", "admission/queue-label", "internal/webhook/kueue"},
	{"notebook-connections", "admission", odh, "", "admission/notebook-connections", "internal/webhook/notebook"},
	{"model-connections", "admission", odh, "", "admission/model-connections", "internal/webhook/serving"},
	{"monitor-labels", "admission", odh, "monitoring", "admission/monitor-labels", "internal/webhook/monitoring"},
	{"rule-invariants", "admission", odh, "", "", "api"},

	{"profile-lookup", "hardware", odh, "", "hardware/lookup", "internal/webhook/hardwareprofile"},
	{"resource-injection", "hardware", odh, "", "hardware/resources", "internal/webhook/hardwareprofile"},
	{"scheduling-injection", "hardware", odh, "", "hardware/scheduling", "internal/webhook/hardwareprofile"},
	{"placement", "hardware", odh, "accelerators", "hardware/placement", "internal/webhook/hardwareprofile"},
	{"queueing", "hardware", odh, "kueue", "hardware/queues", "internal/webhook/hardwareprofile, and Kueue"},
	{"pod-invariants", "hardware", odh, "", "", "Kubernetes' validation of Pods"},

	{"preflight-entries", "preflight", kmm, "", "preflight/entries", "internal/controllers/preflightvalidation_reconciler.go"},
	{"kernel-mapping", "preflight", kmm, "", "preflight/mapping", "internal/module/kernelmapper.go"},
	{"driver-images", "preflight", kmm, "", "preflight/images", "internal/preflight, internal/registry"},
	{"preflight-versions", "preflight", kmm, "", "preflight/versions", "api/v1beta1"},
	{"driver-builds", "preflight", kmm, "driver-builds", "preflight/builds", "internal/build"},
	{"driver-signing", "preflight", kmm, "driver-builds", "preflight/signing", "internal/sign"},
	{"kernel-upgrade", "preflight", kmm, "accelerators", "preflight/kernel-upgrade", "internal/preflight"},
	{"preflight-verdicts", "preflight", kmm, "", "preflight/verdicts", "internal/controllers/preflightvalidation_reconciler.go"},
	{"driver-pulls", "preflight", kmm, "", "preflight/pulls", "internal/controllers/mic_reconciler.go, internal/pod"},
	{"missing-drivers", "preflight", kmm, "driver-builds", "preflight/missing-drivers", "internal/buildsign"},
	{"preflight-ocp", "preflight", kmm, "preflight-ocp", "preflight/openshift", "api, in OpenShift's build"},
	{"preflight-api", "preflight", kmm, "", "", "api"},

	{"operator-refs", "olm", olm, "", "olm/operator", "pkg/controller/operators/operator_controller.go"},
	{"adoption", "olm", olm, "", "olm/adoption", "pkg/controller/operators/adoption_controller.go"},
	{"operator-api", "olm", olm, "", "", "operator-framework/api"},

	{"drift", "resilience", odh, "", "resilience/drift", "pkg/controller/actions/deploy"},
	{"readiness", "resilience", odh, "", "resilience/pods", "pkg/controller/actions/status/deployments"},
	{"reconcile-invariants", "resilience", odh, "", "", "Kubernetes' API conventions"},

	{"previous-release", "upgrade", odh, "upgrades", "upgrade/previous-release", "cmd/main.go, internal/controller"},
	{"from-2.25", "upgrade", odh, "upgrades", "upgrade/from-2.25", "pkg/upgrade/upgrade.go"},
	{"uninstall", "upgrade", odh, "upgrades", "upgrade/uninstall", "pkg/upgrade/uninstallation.go"},
	{"upgrade-invariants", "upgrade", odh, "upgrades", "", "Kubernetes' API conventions"},

	{"platform-latency", "latency", odh, "", "", "odhsim's own limit"},
	{"preflight-latency", "latency", kmm, "", "", "odhsim's own limit"},

	{"module-status", "module", module, "", "module/status", "internal/controller/modules, in opendatahub-operator"},
	{"module-removal", "module", module, "", "module/removal", "internal/controller/modules, in opendatahub-operator"},
	{"module-resilience", "module", module, "", "module/resilience", "Kubernetes' API conventions"},
}

// WriteCatalogue writes the requirements as a page of the manual.
func WriteCatalogue(w io.Writer) {
	checks, _ := catalogue()
	fmt.Fprint(w, "# Requirements\n\n")
	fmt.Fprintln(w, "A source that is a path is in the project's own repository. [Certification](../certification.md) explains the rest.")
	for _, profile := range Profiles {
		fmt.Fprintf(w, "\n## %s\n\n| ID | Level | Checks | About | Project | Source |\n|---|---|---|---|---|---|\n", profile)
		for _, r := range Requirements {
			if r.Profile == profile {
				r.writeRow(w, checks)
			}
		}
	}
}

// writeRow writes nothing for a requirement that has no checks.
func (r Requirement) writeRow(w io.Writer, all []check) {
	checks := slices.DeleteFunc(slices.Clone(all), func(c check) bool { return c.Requirement != r.ID })
	if len(checks) == 0 {
		return
	}
	level := "core"
	if r.Feature != "" {
		level = "extended: " + r.Feature
	}
	about, _, _ := strings.Cut(checks[0].Name, ": ")
	fmt.Fprintf(w, "| %s | %s | %d | %s | %s | %s |\n", r.ID, level, len(checks), about, r.Project, r.Source)
}

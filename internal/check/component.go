package check

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/kinds"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
)

// This file holds an object against the components that the DataScienceCluster switches on.

// withServerless is the capability of the releases that have Serverless and ModelMesh.
const withServerless release.Capability = "v1-only"

const (
	kserveKey    = "kserve"
	modelMeshKey = "modelmeshserving"
)

var servingRuntime = schema.GroupKind{Group: api.InferenceService.Kind.Group, Kind: "ServingRuntime"}

// componentOf returns the key of the component that acts on a kind, or "", and whether the kind is there to run something.
func componentOf(kind schema.GroupKind) (key string, runs bool) {
	switch kind {
	case api.Notebook.Kind.GroupKind():
		return "workbenches", true
	case api.InferenceService.Kind.GroupKind(), api.LLMInferenceService.Kind.GroupKind():
		return kserveKey, true
	}
	description := kinds.Describe(kind)
	if description == nil {
		return "", false
	}
	return description.Component, description.Workload
}

// stateIn returns "" if the manifest does not set the component's state, under the key of either version.
func stateIn(dsc manifest.Object, key string) common.ManagementState {
	for _, spelling := range []string{key, otherName(release.Newest(), key)} {
		state := api.Text(dsc.Unstructured, "spec", "components", spelling, "managementState")
		if state != "" {
			return common.ManagementState(state)
		}
	}
	return ""
}

func isOn(state common.ManagementState) bool { return state != "" && state != common.Removed }

func switchesOn(dscs []manifest.Object, keys ...string) bool {
	for _, dsc := range dscs {
		for _, key := range keys {
			if isOn(stateIn(dsc, key)) {
				return true
			}
		}
	}
	return false
}

// checkComponent reports an object that nothing would act on, since its component is off.
func (c *checker) checkComponent(e *entry) {
	kind := kindOf(e.source)
	key, runs := componentOf(kind)
	keys := []string{key}
	if c.choice.Release.Has(withServerless) && (kind == api.InferenceService.Kind.GroupKind() || kind == servingRuntime) {
		keys = append(keys, modelMeshKey)
	}
	dscs := c.tree.present[api.DataScienceCluster.GroupKind()]
	if key == "" || len(dscs) == 0 || switchesOn(dscs, keys...) || e.local != nil && e.local.borrowed {
		return
	}
	if c.isSwitchedOnByScript(key) {
		e.note("component", kindPath, "%s is switched on by a script in the repository, and not by the DataScienceCluster's manifest", key)
		return
	}
	dsc := dscs[len(dscs)-1]
	isSet := stateIn(dsc, key) != ""
	spelling := key
	if dsc.GroupVersionKind().Version == "v1" && otherName(release.Newest(), key) != "" {
		spelling = otherName(release.Newest(), key)
	}
	file, line := c.input.Locate(dsc, "spec", "components", spelling, "managementState")
	state := "is Removed"
	if !isSet {
		state = "is not set, and so Removed,"
	}
	doubt := c.doubtAboutComponent(kind, key, isSet)
	level := reports.Warning
	if runs && doubt == "" {
		level = reports.Error
	}
	const format = "nothing acts on it, since %s %s in the DataScienceCluster at %s:%d%s"
	e.add(level, "component removed", kindPath, format, spelling, state, file, line, doubt)
	e.suggest("Set spec.components.%s.managementState to Managed there.", spelling)
}

// doubtAboutComponent ends a sentence with why the component may be on after all, or is empty.
func (c *checker) doubtAboutComponent(kind schema.GroupKind, key string, isSet bool) string {
	defines := func(crd manifest.Object) bool { return definedKind(crd) == kind }
	switch {
	case c.isPatchedByScript(key):
		return ", unless a script in the repository switches it on"
	case slices.ContainsFunc(c.tree.anywhere(api.CRD.GroupKind()), defines):
		return ", unless the repository's own installation of it does"
	case c.input.Guessed:
		return ", if that is its cluster's"
	case c.input.Partial:
		return ", unless what could not be read switches it on"
	case !isSet && switchesOn(c.tree.elsewhere[api.DataScienceCluster.GroupKind()], key):
		return ", unless another overlay switches it on"
	}
	return ""
}

var (
	// scriptKinds can hold a script that runs on the cluster.
	scriptKinds = []schema.GroupKind{{Group: "batch", Kind: "Job"}, {Group: "batch", Kind: "CronJob"}, api.ConfigMap.GroupKind()}
	// platformPatch matches "oc patch dsc", also with flags between the words, or written as a list of arguments.
	platformPatch = regexp.MustCompile(`(?i)\bpatch\b.{0,60}\b(datascienceclusters?|dsc)\b`)
)

// scripts returns, as JSON, the objects in the tree that patch a DataScienceCluster.
func (c *checker) scripts() []string {
	if c.platformScripts != nil {
		return c.platformScripts
	}
	c.platformScripts = []string{}
	for _, kind := range scriptKinds {
		for _, obj := range c.tree.anywhere(kind) {
			text := api.JSON(obj.Object)
			if platformPatch.MatchString(text) {
				c.platformScripts = append(c.platformScripts, text)
			}
		}
	}
	return c.platformScripts
}

// isSwitchedOnByScript reports whether such a script plainly sets a component to Managed.
func (c *checker) isSwitchedOnByScript(key string) bool {
	return slices.ContainsFunc(c.scripts(), regexp.MustCompile(key+`\W+managementState\W+Managed`).MatchString)
}

// isPatchedByScript reports whether such a script names a component at all.
func (c *checker) isPatchedByScript(key string) bool {
	oldKey := otherName(release.Newest(), key)
	return slices.ContainsFunc(c.scripts(), func(script string) bool {
		return strings.Contains(script, key) || oldKey != "" && strings.Contains(script, oldKey)
	})
}

const deploymentMode = api.DeploymentModeAnnotation

// checkDeploymentMode reports a model that asks for a way of serving that the release no longer has.
func (c *checker) checkDeploymentMode(e *entry) {
	mode := e.sent.GetAnnotations()[deploymentMode]
	isRetired := slices.Contains([]string{"Serverless", "Knative", "ModelMesh"}, mode)
	hasMode := func(r *release.Release) bool { return r.Has(withServerless) }
	if !isRetired || kindOf(e.source) != api.InferenceService.Kind.GroupKind() || hasMode(c.choice.Release) {
		return
	}
	// Every release of one major version has these modes, or none has.
	inDoubt := c.choice.standsIn && c.choice.own == nil
	e.failUnless(inDoubt, "deployment mode", annotationPath(deploymentMode),
		"it asks for %s, which release %s does not have, so it is never served", mode, c.choice.Release.Name)
	e.suggest("Set the annotation %s to RawDeployment, or remove it.", deploymentMode)
}

// ownerOf returns the kind from which the operator writes objects of another, if it does.
func ownerOf(kind schema.GroupKind) (schema.GroupKind, bool) {
	if kind == api.Monitoring.GroupKind() {
		return api.DSCInitialization.GroupKind(), true
	}
	return api.DataScienceCluster.GroupKind(), kind.Group == api.ComponentGroup.Group
}

// checkOwner reports a manifest of an object that the operator writes itself.
func (c *checker) checkOwner(ctx context.Context, e *entry) {
	owner, owned := ownerOf(kindOf(e.source))
	if !owned || len(c.tree.present[owner]) == 0 {
		return
	}
	fix := "Delete this manifest, and make the setting in the " + owner.Kind + "."
	operators := c.Read(ctx, e.sent)
	overwritten := false
	if operators.Err == nil && !c.dryRunsOnly {
		for _, ch := range changes(specPath, e.sent.Object["spec"], operators.Object.Object["spec"]) {
			if ch.read == nil || ch.topic() != lost {
				continue
			}
			overwritten = true
			e.add(c.platformLevel(), "overwritten", ch.path,
				"%s is written %s, and the operator sets it to %s from the %s", ch.path, show(ch.written), show(ch.read), owner.Kind)
			e.suggest("%s", fix)
		}
	}
	if !overwritten {
		e.warn("overwritten", kindPath, "the operator writes and deletes this object as the %s says, whatever is applied", owner.Kind)
		e.suggest("%s", fix)
	}
}

// platformLevel is the level of a fault that follows from the platform's settings.
func (c *checker) platformLevel() reports.Level {
	if c.input.Guessed || c.input.Partial || c.choice.standsIn {
		return reports.Warning
	}
	return reports.Error
}

func annotationPath(name string) fieldpath.Path {
	return fieldpath.Path{"metadata", "annotations", name}
}

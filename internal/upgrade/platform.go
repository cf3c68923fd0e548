package upgrade

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/upgrade/advisory"
)

var (
	specPath       = fieldpath.Path{"spec"}
	componentsPath = fieldpath.Path{"spec", "components"}
)

const stateField = "managementState"

// compareComponents reports each one that was on, and that the new release drops, replaces or moves.
// Those that only stop being ready are found by check.
func (r *rehearsal) compareComponents(before, after *snapshot) {
	if before.dsc == nil || after.dsc == nil || !after.release.Has(release.Reconciliation) {
		return
	}
	for _, old := range before.release.Components {
		if old.StateIn(before.dsc) == common.Removed {
			continue
		}
		found := fateOf(old, after.release.Components)
		if found.Text == "" && isDropped(old, before.dsc, after.dsc) {
			found = finding{Level: reports.Error, Topic: advisory.TopicRemoved, Text: old.Kind + " was ready, and is no longer reported"}
			found.Fix = "Look for its successor in the new release's notes."
		}
		if found.Text != "" {
			found.Path = stanzaOf(old)
			r.addOnPlatform(found)
		}
	}
}

func stanzaOf(component release.Component) fieldpath.Path {
	if component.Key == "" && len(component.Follows) > 0 {
		return slices.Concat(componentsPath, strings.Split(component.Follows[len(component.Follows)-1], "."))
	}
	return componentsPath.Child(component.Key)
}

// fateOf returns a finding with no text for a component that stays as it is.
func fateOf(old release.Component, components release.Components) finding {
	for _, next := range components {
		takesDeployment := slices.ContainsFunc(old.Deployments, func(name string) bool { return slices.Contains(next.Deployments, name) })
		switch {
		case next.Kind == old.Kind && next.Module && !old.Module:
			return finding{Level: reports.Note, Topic: topicChanged, Text: old.Kind + " becomes a module, with an operator of its own"}
		case next.Kind == old.Kind:
			return finding{}
		case old.Key != "" && next.Replaces == old.Key:
			return replacement(old, next)
		case old.Key == "" && (takesDeployment || slices.Equal(next.Follows, old.Follows)) && !hasKind(components, old.Kind):
			return finding{Level: reports.Note, Topic: topicReplaced, Text: old.Kind + " becomes a part of " + next.Kind}
		}
	}
	text := old.Kind + " is on, and the new release does not have it"
	return finding{Level: reports.Error, Topic: advisory.TopicRemoved, Text: text, Fix: "Set it to Removed before the upgrade."}
}

func hasKind(components release.Components, kind string) bool {
	return slices.ContainsFunc(components, func(component release.Component) bool { return component.Kind == kind })
}

func replacement(old, next release.Component) finding {
	return finding{
		Level:  reports.Error,
		Topic:  topicReplaced,
		Text:   fmt.Sprintf("%s is Managed, but %s takes its place, and nothing looks after it any more", old.Key, next.Key),
		Fix:    fmt.Sprintf("Before the upgrade, set %s to Removed. Afterwards, set %s to Managed, in v2.", old.Key, next.Key),
		Before: []manifest.Edit{{Path: stanzaOf(old).Child(stateField), Value: string(common.Removed)}},
		After:  []manifest.Edit{{Path: stanzaOf(next).Child(stateField), Value: string(common.Managed)}},
	}
}

// isDropped finds what no description of ours can know: a new build that has lost a component.
func isDropped(component release.Component, before, after *unstructured.Unstructured) bool {
	was := api.StatusOf(before).Condition(component.ReadyCondition())
	is := api.StatusOf(after).Condition(component.ReadyCondition())
	return was != nil && was.Status == metav1.ConditionTrue && (is == nil || is.Reason == "Removed")
}

// compareSettings reports how the stored spec of each of the platform's objects reads on the new release.
func (r *rehearsal) compareSettings(before, after *snapshot) {
	for _, obj := range r.input.Objects {
		key := r.keyOfManifest(obj)
		_, isWorkload := api.WorkloadOf(key.kind)
		if isWorkload || before.stored[key] == nil || after.stored[key] == nil {
			continue
		}
		for _, found := range changedSettings(obj, before.stored[key], after.stored[key], after.release) {
			if found.Level == reports.Note || !r.explains(obj, found.Path) {
				r.add(found)
			}
		}
	}
}

func changedSettings(obj manifest.Object, before, after *unstructured.Unstructured, next *release.Release) []finding {
	var findings []finding
	var defaults []string
	for _, change := range check.Changes(specPath, withNewNames(before, after, next), after) {
		found := finding{Object: obj, Level: reports.Warning, Topic: topicChanged, Path: change.Path, Text: change.String()}
		isWritten := change.Path.In(obj.Object) != nil
		switch {
		case losesNothing(change.Before), isInComponentThatIsOff(after, change.Path):
			continue
		case change.Before == nil:
			defaults = append(defaults, change.Path.String()+" = "+api.JSON(change.After))
			continue
		case change.After != nil:
			found.Fix = "Write the value that you want in the manifest."
		case isWritten:
			found.Level = reports.Error
			found.Topic = topicLost
			found.Text = fmt.Sprintf("%s is %.200s, and the upgrade drops it", change.Path, api.JSON(change.Before))
			found.Fix = check.FixForDropped(change.Path)
			found.After = []manifest.Edit{{Path: change.Path}}
		default:
			// The old release's own default goes with the field.
			continue
		}
		findings = append(findings, found)
	}
	if len(defaults) > 0 {
		text := strings.Join(defaults, "; ")
		findings = append(findings, finding{Object: obj, Level: reports.Note, Topic: "new defaults", Path: specPath, Text: text})
	}
	return findings
}

// withNewNames returns an object with its components under the keys that a newer version has for them.
func withNewNames(before, after *unstructured.Unstructured, next *release.Release) *unstructured.Unstructured {
	renamed := before.DeepCopy()
	components, _ := componentsPath.In(renamed.Object).(map[string]any)
	for older, newer := range next.Conversion.Renames {
		stanza, has := components[older]
		if has && before.GetAPIVersion() != after.GetAPIVersion() {
			components[newer] = stanza
			delete(components, older)
		}
	}
	return renamed
}

// losesNothing reports whether a setting asks for what a release does once it has dropped the setting. Such a one may be needed
// until the upgrade, so it cannot be an error that the manifest still has it.
func losesNothing(setting any) bool {
	return fieldpath.Path{stateField}.In(setting) == string(common.Removed) || setting == "RawDeployment"
}

// isInComponentThatIsOff is true of a field that has no effect. One whose whole component has gone is not such a field.
func isInComponentThatIsOff(dsc *unstructured.Unstructured, path fieldpath.Path) bool {
	depth := len(componentsPath) + 1
	if len(path) < depth || !slices.Equal(path[:depth-1], componentsPath) {
		return false
	}
	stanza := path[:depth].In(dsc.Object)
	state := fieldpath.Path{stateField}.In(stanza)
	return stanza != nil && (state == nil || state == string(common.Removed)) && !slices.Equal(path[depth:], fieldpath.Path{stateField})
}

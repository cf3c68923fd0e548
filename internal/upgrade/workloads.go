package upgrade

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/upgrade/advisory"
)

var queuePath = fieldpath.Path{"metadata", "labels", api.QueueLabel}

// podChanges lists the differences between two forms of a workload that its pods would show.
func podChanges(before, after *unstructured.Unstructured) []string {
	var texts []string
	for _, change := range slices.Concat(check.Changes(specPath, before, after), check.Changes(queuePath, before, after)) {
		// A connection copies a model's address from a Secret, whose values are never shown.
		last := change.Path[len(change.Path)-1]
		if last == "storageUri" || last == "uri" {
			texts = append(texts, change.Path.String()+" changes")
		} else {
			texts = append(texts, change.String())
		}
	}
	return texts
}

// compareWorkloads reports those whose pods the upgrade changes, and each object whose next edit ends otherwise than it did.
func (r *rehearsal) compareWorkloads(before, after *snapshot) {
	for _, obj := range r.input.Objects {
		key := r.keyOfManifest(obj)
		if before.stored[key] == nil || after.stored[key] == nil {
			continue
		}
		update, wasTried := after.updates[key]
		if !wasTried {
			const text = "a stand-in answers for the module that admits it, so its next update was not tried"
			r.add(finding{Object: obj, Level: reports.Note, Topic: reports.TopicNotChecked, Text: text})
		}
		if update.Refused() && before.updates[key].Err == nil {
			r.reportRefusedUpdate(obj, update)
		}
		_, isWorkload := api.WorkloadOf(key.kind)
		if !isWorkload {
			continue
		}
		atOnce := podChanges(before.stored[key], after.stored[key])
		if len(atOnce) > 0 {
			const fix = "Expect the restart, and compare the new values with what the workload needs."
			text := "its pods are replaced, since " + strings.Join(atOnce, "; ")
			r.add(finding{Object: obj, Level: reports.Warning, Topic: advisory.TopicRestarts, Path: specPath, Text: text, Fix: fix})
		}
		due := pendingChanges(before, key)
		later := slices.DeleteFunc(pendingChanges(after, key), func(change string) bool { return slices.Contains(due, change) })
		if len(later) > 0 {
			const fix = "Write the values that it should have in its manifest, or in its profile."
			text := "any edit, even stopping or starting it, changes its pods: " + strings.Join(later, "; ")
			r.add(finding{Object: obj, Level: reports.Warning, Topic: topicNextUpdate, Path: specPath, Text: text, Fix: fix})
		}
	}
}

// pendingChanges lists what a workload's next edit would change besides.
func pendingChanges(s *snapshot, key objectKey) []string {
	if s.updates[key].Object == nil {
		return nil
	}
	edited := s.updates[key].Object
	// The versions of a workload are converted by changing only their name.
	return podChanges(s.stored[key], edited)
}

func (r *rehearsal) reportRefusedUpdate(obj manifest.Object, update testbed.Response) {
	found := finding{Object: obj, Level: reports.Error, Topic: topicNextUpdate}
	found.Text = "it stays as it is, and every edit is refused: " + update.Err.Error()
	found.Fix = "Change it before the upgrade, so that it keeps the rule in the message."
	if obj.GroupVersionKind().Group == acceleratorKind.Group {
		found.Level = reports.Warning
		found.Text = "it can no longer be edited, or created on another cluster: " + update.Err.Error()
		found.Fix = "After the upgrade, put the new HardwareProfile in the repository in its place."
	}
	// An error that it has already is most likely the cause.
	if !r.hasError(obj) {
		r.add(found)
	}
}

func (f *findings) hasError(obj manifest.Object) bool {
	remarks := f.report.Cases[f.positions[keyOf(check.CaseOf(f.input, obj))]].Remarks
	return slices.ContainsFunc(remarks, func(remark reports.Remark) bool { return remark.Level == reports.Error })
}

// compareProfiles reports those that mean something else to a new workload.
func (r *rehearsal) compareProfiles(before, after *snapshot) {
	// From 3.5, nothing injects a Notebook while the workbenches are off.
	workbenches := componentsPath.Child("workbenches").Child(stateField)
	if after.dsc != nil && workbenches.In(after.dsc.Object) != string(common.Managed) {
		return
	}
	for _, obj := range r.input.Objects {
		text := newMeaning(before, after, r.keyOfManifest(obj))
		if text != "" {
			const fix = "Compare that with what its users need, and change its counts, or set the values in each workload."
			r.add(finding{Object: obj, Level: reports.Warning, Topic: topicChanged, Path: specPath, Text: text, Fix: fix})
		}
	}
	if after.dsci == nil {
		return
	}
	shipped := objectKey{kind: api.HardwareProfile.GroupKind()}
	shipped.Namespace = api.Text(after.dsci, "spec", "applicationsNamespace")
	shipped.Name = api.DefaultProfile
	text := newMeaning(before, after, shipped)
	if text != "" {
		r.addOnPlatform(finding{Level: reports.Note, Topic: topicChanged, Text: "with " + api.DefaultProfile + ", " + text})
	}
}

func newMeaning(before, after *snapshot, profile objectKey) string {
	was := before.newcomers[profile]
	is := after.newcomers[profile]
	switch {
	case was.Object == nil:
		return ""
	case is.Refused():
		return "a new Notebook that sets no resources is refused: " + is.Err.Error()
	case is.Object == nil:
		return ""
	}
	differences := strings.Join(podChanges(was.Object, is.Object), "; ")
	if differences == "" {
		return ""
	}
	return "a new Notebook gets something else: " + strings.ReplaceAll(differences, "spec.template.spec.containers[0].", "")
}

// comparePlaces reports the workloads of which fewer pods run on the fleet.
func (r *rehearsal) comparePlaces(before, after *snapshot) {
	if before.capacity == nil || after.capacity == nil {
		return
	}
	was := workloadsByName(before.capacity)
	is := workloadsByName(after.capacity)
	for _, obj := range r.input.Objects {
		key := r.keyOfManifest(obj)
		name := reports.Ref{Kind: key.kind.Kind, Namespace: key.Namespace, Name: key.Name}
		if is[name].Reason == nil || is[name].Running >= was[name].Running {
			continue
		}
		found := finding{Object: obj, Level: reports.Warning, Topic: topicPlace, Path: specPath}
		found.Text = fmt.Sprintf("%s pods ran, and now %s do: %s", was[name].Count(), is[name].Count(), is[name].Why())
		found.Fix = "Make room for it before the upgrade, or give it a profile that fits the fleet."
		if is[name].Reason.Never {
			found.Level = reports.Error
		}
		r.add(found)
	}
}

func workloadsByName(capacity *reports.Capacity) map[reports.Ref]reports.Workload {
	byName := map[reports.Ref]reports.Workload{}
	for _, workload := range capacity.Workloads {
		byName[workload.Ref] = workload
	}
	return byName
}

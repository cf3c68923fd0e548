package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

var (
	acceleratorKind      = api.Kind("dashboard.opendatahub.io/v1", "AcceleratorProfile")
	dashboardProfileKind = api.Kind("dashboard.opendatahub.io/v1alpha1", "HardwareProfile")

	profileNamePath = fieldpath.Path{"metadata", "annotations", api.ProfileAnnotation}
)

// reportMigrations says which profiles the new operator has made, and which workloads it has given one.
func (r *rehearsal) reportMigrations(ctx context.Context, before, after *snapshot) error {
	skipped, err := r.skippedByMigration(ctx)
	if err != nil {
		return err
	}
	made := map[objectKey]bool{}
	for key := range after.stored {
		if key.kind == api.HardwareProfile.GroupKind() && before.stored[key] == nil {
			made[key] = true
		}
	}
	leavesOldProfiles := before.release.Has("dashboard-profiles") && !after.release.Has("dashboard-profiles")
	for _, obj := range r.input.Objects {
		key := r.keyOfManifest(obj)
		switch {
		case before.stored[key] == nil || after.stored[key] == nil:
		case key.kind == acceleratorKind.GroupKind() && leavesOldProfiles:
			r.reportSuccessors(obj, after, made, key.Name+"-notebooks", key.Name+"-serving")
		case key.kind == dashboardProfileKind.GroupKind() && leavesOldProfiles:
			r.reportSuccessors(obj, after, made, key.Name)
		default:
			r.reportAttachment(obj, before, after, skipped[key])
		}
	}
	r.reportOtherProfiles(made)
	return nil
}

// reportSuccessors also takes them out of made.
func (r *rehearsal) reportSuccessors(obj manifest.Object, after *snapshot, made map[objectKey]bool, names ...string) {
	var successors []string
	for _, name := range names {
		key := r.keyOfManifest(obj)
		key.kind = api.HardwareProfile.GroupKind()
		key.Name = name
		delete(made, key)
		if after.stored[key] != nil {
			successors = append(successors, name)
		}
	}
	if len(successors) > 0 {
		text := "its place is taken by the HardwareProfile " + strings.Join(successors, " and ") + ", in " + api.HardwareProfile.Group
		r.add(finding{Object: obj, Level: reports.Note, Topic: reports.TopicMigrated, Text: text})
		return
	}
	r.add(finding{
		Object: obj,
		Level:  reports.Warning,
		Topic:  topicNotMigrated,
		Text:   "no HardwareProfile is made of it, and nothing reads it any more",
		Fix:    "Write a HardwareProfile of " + api.HardwareProfile.GroupVersion().String() + " in its place.",
	})
}

func (r *rehearsal) reportAttachment(obj manifest.Object, before, after *snapshot, whySkipped string) {
	key := r.keyOfManifest(obj)
	was := before.stored[key].GetAnnotations()[api.ProfileAnnotation]
	is := after.stored[key].GetAnnotations()[api.ProfileAnnotation]
	if is != was {
		text := fmt.Sprintf("it is given the HardwareProfile %q", is)
		r.add(finding{Object: obj, Level: reports.Note, Topic: reports.TopicMigrated, Text: text})
	}
	if whySkipped != "" && !r.explains(obj, profileNamePath) {
		const fix = "Mend what the message names before the upgrade, or name a HardwareProfile here afterwards."
		r.add(finding{Object: obj, Level: reports.Warning, Topic: topicNotMigrated, Path: profileNamePath, Text: whySkipped, Fix: fix})
	}
}

// reportOtherProfiles puts those of the container sizes on the dashboard's settings, if the input has them.
func (r *rehearsal) reportOtherProfiles(made map[objectKey]bool) {
	var ofSizes, others []string
	for key := range made {
		if strings.HasPrefix(key.Name, "containersize-") {
			ofSizes = append(ofSizes, key.Name)
		} else {
			others = append(others, key.Name)
		}
	}
	slices.Sort(ofSizes)
	slices.Sort(others)
	if len(others) > 0 {
		text := "new HardwareProfiles: " + strings.Join(others, ", ")
		r.addOnPlatform(finding{Level: reports.Note, Topic: reports.TopicMigrated, Text: text})
	}
	if len(ofSizes) == 0 {
		return
	}
	found := finding{Level: reports.Note, Topic: reports.TopicMigrated}
	found.Text = "the dashboard's container sizes become HardwareProfiles: " + strings.Join(ofSizes, ", ")
	config := slices.IndexFunc(r.input.Objects, func(obj manifest.Object) bool { return isKind(obj, "OdhDashboardConfig.opendatahub.io") })
	if config < 0 {
		r.addOnPlatform(found)
		return
	}
	found.Object = r.input.Objects[config]
	r.add(found)
}

// skippedByMigration returns what the operator has said of each workload that it passed over.
func (r *rehearsal) skippedByMigration(ctx context.Context) (map[objectKey]string, error) {
	var events corev1.EventList
	// The event for a Serverless model is left out, since such a model has an error of its own.
	err := r.Client.List(ctx, &events, client.MatchingFields{"reason": "HardwareProfileMigrationSkipped"})
	if err != nil {
		return nil, fmt.Errorf("reading the operator's events: %w", err)
	}
	skipped := map[objectKey]string{}
	for _, event := range events.Items {
		about := event.InvolvedObject
		key := objectKey{kind: schema.FromAPIVersionAndKind(about.APIVersion, about.Kind).GroupKind()}
		key.Namespace = about.Namespace
		key.Name = about.Name
		skipped[key] = event.Message
	}
	return skipped, nil
}

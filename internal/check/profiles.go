package check

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/testbed"
)

var (
	profileKind = api.HardwareProfile.GroupKind()
	profilePath = annotationPath(api.ProfileAnnotation)
)

// supplyProfile puts a workload's profile where the webhook will look, if it is in the tree. If it is not, and may well be on
// the real cluster, the workload is tried without it.
func (c *checker) supplyProfile(ctx context.Context, e *entry) error {
	annotations := e.sent.GetAnnotations()
	name := annotations[api.ProfileAnnotation]
	if name == "" || c.dryRunsOnly {
		return nil
	}
	writtenNamespace := cmp.Or(annotations[api.ProfileNamespaceAnnotation], e.source.GetNamespace())
	namespace := cmp.Or(writtenNamespace, e.sent.GetNamespace())
	if name != api.DefaultProfile && c.tree.deletes(profileKind, writtenNamespace, name) {
		c.failDeleted(e, profilePath, profileKind.Kind, name)
		return nil
	}
	onCluster := func() bool {
		return c.Read(ctx, api.Object(c.choice.Release.Stored(profileKind), namespace, name)).Err == nil
	}
	if onCluster() {
		return nil
	}
	profile, found := c.tree.present.find(profileKind, writtenNamespace, name)
	if !found {
		profile, found = c.tree.elsewhere.find(profileKind, writtenNamespace, name)
	}
	if found {
		err := c.borrowProfile(ctx, e, profile, namespace)
		if err != nil || onCluster() {
			return err
		}
	}
	// The operator makes its profile only in its own namespace, so a workload that does not name that never finds it.
	looksInVain := name == api.DefaultProfile && annotations[api.ProfileNamespaceAnnotation] == "" && writtenNamespace != anyNamespace
	if !found && (looksInVain || c.definesAllProfiles(name)) {
		return nil
	}
	if found {
		e.warn(topicMissing, profilePath, "its HardwareProfile %q is refused, so it is tried without one", name)
		e.suggest("Mend the profile.")
	} else {
		const format = "the HardwareProfile %q is not in the input%s: the workload is refused unless the cluster has it"
		e.warn(topicMissing, profilePath, format, name, inNamespace(writtenNamespace))
	}
	dropProfile(e.sent)
	return nil
}

func dropProfile(workload *unstructured.Unstructured) {
	annotations := workload.GetAnnotations()
	delete(annotations, api.ProfileAnnotation)
	delete(annotations, api.ProfileNamespaceAnnotation)
	workload.SetAnnotations(annotations)
}

// borrowProfile is silent about a refusal, which the profile's own case reports.
func (c *checker) borrowProfile(ctx context.Context, e *entry, profile manifest.Object, namespace string) error {
	obj := testbed.Portable(profile.Unstructured)
	obj.SetNamespace(namespace)
	err := c.supplyNamespace(ctx, obj)
	if err != nil {
		return err
	}
	err = c.createOrPatch(ctx, obj)
	if classify(err) == unanswered {
		return err
	}
	if err == nil && !c.tree.present.has(profileKind, anyNamespace, profile.GetName()) {
		file, line := c.input.Locate(profile)
		e.note("profile", profilePath, "its profile is taken from %s:%d, elsewhere in the tree", file, line)
	}
	return nil
}

// definesAllProfiles reports whether the input is where this cluster's profiles come from, so that one that it lacks is a mistake.
// A repository of workloads alone leaves them to an administrator.
func (c *checker) definesAllProfiles(wanted string) bool {
	if c.input.Partial || c.input.Guessed || c.tree.elsewhere.has(profileKind, anyNamespace, wanted) {
		return false
	}
	// An upgrade turns the dashboard's old profiles into new ones.
	for _, kind := range dashboardProfiles {
		if len(c.tree.anywhere(kind.GroupKind())) > 0 {
			return false
		}
	}
	return len(c.tree.present[profileKind]) > 0 || len(c.tree.present[api.DataScienceCluster.GroupKind()]) > 0
}

package standin

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
)

// A moduleStatus is what the platform reads of a module's object.
type moduleStatus struct {
	ObservedGeneration int64              `json:"observedGeneration"`
	Conditions         []metav1.Condition `json:"conditions"`
	Releases           []moduleRelease    `json:"releases"`
}

type moduleRelease struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	RepoURL string `json:"repoUrl"`
}

func statusOf(obj *unstructured.Unstructured) moduleStatus {
	var status moduleStatus
	// A status of another shape is as good as none.
	_ = api.Reshape(obj.Object["status"], &status)
	return status
}

// readyStatus keeps the contract: ready, for the object's generation, and for the platform's version.
func readyStatus(obj *unstructured.Unstructured, conditions []string, version string) moduleStatus {
	status := moduleStatus{
		ObservedGeneration: obj.GetGeneration(),
		Conditions:         statusOf(obj).Conditions,
		Releases:           []moduleRelease{{Name: "platform", Version: version}},
	}
	for _, kind := range conditions {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type:               kind,
			Status:             metav1.ConditionTrue,
			Reason:             "StandIn",
			Message:            "odhsim answers for this module, since the target does not give its operator",
			ObservedGeneration: obj.GetGeneration(),
		})
	}
	return status
}

// isShownBy allows for a CRD that drops the releases.
func (s moduleStatus) isShownBy(obj *unstructured.Unstructured) bool {
	shown := statusOf(obj)
	same := func(a, b metav1.Condition) bool {
		return a.Type == b.Type && a.Status == b.Status && a.Reason == b.Reason
	}
	sameReleases := len(shown.Releases) == 0 || slices.Equal(shown.Releases, s.Releases)
	return shown.ObservedGeneration == s.ObservedGeneration && sameReleases && slices.EqualFunc(shown.Conditions, s.Conditions, same)
}

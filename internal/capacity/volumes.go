package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/storage"
)

func (s *survey) unboundVolume(pod *corev1.Pod) *reports.Reason {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		name := volume.PersistentVolumeClaim.ClaimName
		i := slices.IndexFunc(s.volumeClaims.Items, func(claim corev1.PersistentVolumeClaim) bool {
			return claim.Namespace == pod.Namespace && claim.Name == name
		})
		if i < 0 {
			return because(reports.CauseClaim, "there is no PersistentVolumeClaim %s", name)
		}
		if s.volumeClaims.Items[i].Status.Phase != corev1.ClaimBound {
			return s.whyUnbound(&s.volumeClaims.Items[i])
		}
	}
	return nil
}

func (s *survey) whyUnbound(claim *corev1.PersistentVolumeClaim) *reports.Reason {
	const start = "PersistentVolumeClaim %s is not bound"
	class := storage.ClassOf(claim)
	volume := claim.Spec.VolumeName
	hasClass := slices.ContainsFunc(s.storageClasses.Items, func(c storagev1.StorageClass) bool { return c.Name == class })
	hasVolume := slices.ContainsFunc(s.volumes.Items, func(v corev1.PersistentVolume) bool { return v.Name == volume })
	switch {
	case hasVolume || volume == "" && hasClass:
		return because(reports.CauseStarting, start+" yet", claim.Name)
	case volume != "":
		return because(reports.CauseClaim, start+": there is no PersistentVolume %s", claim.Name, volume)
	case class == "":
		return because(reports.CauseClaim, start+": it has no StorageClass", claim.Name)
	}
	return because(reports.CauseClaim, start+": there is no StorageClass %s", claim.Name, class)
}

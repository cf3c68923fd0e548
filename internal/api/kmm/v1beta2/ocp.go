package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PreflightValidationOCP is OpenShift's front for a PreflightValidation, which it creates and whose status it shows.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=preflightvalidationsocp,scope=Cluster,shortName=pfvo
// +kubebuilder:storageversion
type PreflightValidationOCP struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   OCPSpec `json:"spec,omitempty"`
	Status Status  `json:"status,omitempty"`
}

// PreflightValidationOCPList is a page of PreflightValidationOCP objects.
// +kubebuilder:object:root=true
type PreflightValidationOCPList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PreflightValidationOCP `json:"items"`
}

// OCPSpec has the fields of every release. Each release's description takes away those that it lacks.
type OCPSpec struct {
	// ReleaseImage is the release of OpenShift whose kernel is meant, and UseRTKernel picks its real-time one.
	ReleaseImage string `json:"releaseImage,omitempty"`
	UseRTKernel  bool   `json:"useRTKernel,omitempty"`

	// KernelVersion names the kernel itself, and DTKImage the driver toolkit that builds for it start from.
	KernelVersion string `json:"kernelVersion,omitempty"`
	DTKImage      string `json:"dtkImage,omitempty"`

	// +optional
	PushBuiltImage bool `json:"pushBuiltImage"`
}

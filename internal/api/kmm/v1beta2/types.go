package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PreflightValidation asks whether every Module has a driver for a kernel.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=pfv
// +kubebuilder:storageversion
type PreflightValidation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitempty"`
}

// PreflightValidationList is a page of PreflightValidation objects.
// +kubebuilder:object:root=true
type PreflightValidationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PreflightValidation `json:"items"`
}

// Spec names the kernel.
type Spec struct {
	KernelVersion string `json:"kernelVersion"`
	// +optional
	PushBuiltImage bool `json:"pushBuiltImage"`
}

// Status has one entry per Module.
type Status struct {
	// +listType=map
	// +listMapKey=namespace
	// +listMapKey=name
	Modules []ModuleStatus `json:"modules,omitempty"`
}

// ModuleStatus is one Module's entry.
type ModuleStatus struct {
	Verification `json:",inline"`

	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// Verification is how far a Module's check has come.
type Verification struct {
	// +kubebuilder:validation:Enum=True;False
	VerificationStatus metav1.ConditionStatus `json:"verificationStatus"`
	StatusReason       string                 `json:"statusReason,omitempty"`
	VerificationStage  Stage                  `json:"verificationStage"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime"`
}

// Stage is a step of the check.
// +kubebuilder:validation:Enum=Image;Build;Sign;Requeued;Done
type Stage string

// The stages. An entry rests only in the last two.
const (
	StageImage    Stage = "Image"
	StageBuild    Stage = "Build"
	StageSign     Stage = "Sign"
	StageRequeued Stage = "Requeued"
	StageDone     Stage = "Done"
)

// The verdicts of the releases that pull an image. The earlier ones say True and False.
const (
	Success    metav1.ConditionStatus = "Success"
	Failure    metav1.ConditionStatus = "Failure"
	InProgress metav1.ConditionStatus = "InProgress"
)

// PullPodLabel is on each pod that KMM starts only to see whether its image exists.
const PullPodLabel = "kmm.node.kubernetes.io/pull-pod-type"

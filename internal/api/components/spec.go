// Package components holds the per-component stanzas that both versions of the DataScienceCluster use.
// +kubebuilder:object:generate=true
package components

import "github.com/odhsim/odhsim/internal/api/common"

// Workbenches configures notebooks.
type Workbenches struct {
	common.Management `json:",inline"`

	// +kubebuilder:default=opendatahub
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="WorkbenchNamespace is immutable"
	WorkbenchNamespace common.NamespaceName `json:"workbenchNamespace,omitempty"`
}

// Pipelines configures AI pipelines.
type Pipelines struct {
	common.Management `json:",inline"`

	ArgoWorkflowsControllers *ManagedByDefault `json:"argoWorkflowsControllers,omitempty"`
}

// ManagedByDefault is a switch that starts on.
type ManagedByDefault struct {
	// +kubebuilder:validation:Enum=Managed;Removed
	// +kubebuilder:default=Managed
	ManagementState common.ManagementState `json:"managementState,omitempty"`
}

// RemovedByDefault is a switch that starts off.
type RemovedByDefault struct {
	// +kubebuilder:validation:Enum=Managed;Removed
	// +kubebuilder:default=Removed
	ManagementState common.ManagementState `json:"managementState,omitempty"`
}

// Kserve configures model serving.
type Kserve struct {
	common.Management `json:",inline"`

	// +kubebuilder:validation:Enum=Headless;Headed
	// +kubebuilder:default=Headless
	RawDeploymentServiceConfig string           `json:"rawDeploymentServiceConfig,omitempty"`
	NIM                        NIM              `json:"nim,omitempty"`
	ModelsAsService            RemovedByDefault `json:"modelsAsService,omitempty"`
}

// NIM configures the NVIDIA NIM integration.
type NIM struct {
	ManagedByDefault `json:",inline"`

	// +kubebuilder:default=false
	AirGapped bool `json:"airGapped,omitempty"`
}

// KueueManagement is Kueue's switch, which has a third position.
type KueueManagement struct {
	// +kubebuilder:validation:Enum=Managed;Unmanaged;Removed
	ManagementState common.ManagementState `json:"managementState,omitempty"`
}

// Kueue configures the default queues.
type Kueue struct {
	KueueManagement `json:",inline"`

	// +kubebuilder:default=default
	DefaultLocalQueueName string `json:"defaultLocalQueueName,omitempty"`
	// +kubebuilder:default=default
	DefaultClusterQueueName string `json:"defaultClusterQueueName,omitempty"`
}

// TrustyAI configures model evaluation.
type TrustyAI struct {
	common.Management `json:",inline"`

	Eval Eval `json:"eval,omitempty"`
}

// Eval groups the evaluators' settings.
type Eval struct {
	LMEval LMEval `json:"lmeval"`
}

// LMEval says what an evaluation job may do.
type LMEval struct {
	// +kubebuilder:validation:Enum=allow;deny
	// +kubebuilder:default=deny
	PermitCodeExecution string `json:"permitCodeExecution,omitempty"`
	// +kubebuilder:validation:Enum=allow;deny
	// +kubebuilder:default=deny
	PermitOnline string `json:"permitOnline,omitempty"`
}

// The marker stands apart because gofmt curls a pair of single quotes in a doc comment.
// +kubebuilder:validation:XValidation:rule="(!has(self.managementState) || self.managementState != 'Managed') || (oldSelf.registriesNamespace == '') || (!has(oldSelf.managementState) || oldSelf.managementState != 'Managed') || (self.registriesNamespace == oldSelf.registriesNamespace)",message="RegistriesNamespace is immutable when model registry is Managed"

// ModelRegistry configures the model registry operator.
type ModelRegistry struct {
	common.Management `json:",inline"`

	// +kubebuilder:default=odh-model-registries
	RegistriesNamespace common.NamespaceName `json:"registriesNamespace,omitempty"`
}

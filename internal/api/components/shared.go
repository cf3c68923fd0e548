package components

import "github.com/odhsim/odhsim/internal/api/common"

// Shared holds the components that have the same key in every version.
type Shared struct {
	Dashboard          common.Management `json:"dashboard,omitempty"`
	Workbenches        Workbenches       `json:"workbenches,omitempty"`
	Kserve             Kserve            `json:"kserve,omitempty"`
	Kueue              Kueue             `json:"kueue,omitempty"`
	Ray                common.Management `json:"ray,omitempty"`
	TrustyAI           TrustyAI          `json:"trustyai,omitempty"`
	ModelRegistry      ModelRegistry     `json:"modelregistry,omitempty"`
	TrainingOperator   common.Management `json:"trainingoperator,omitempty"`
	FeastOperator      common.Management `json:"feastoperator,omitempty"`
	LlamaStackOperator common.Management `json:"llamastackoperator,omitempty"`
}

// SharedStatus holds the status entries of the Shared components.
type SharedStatus struct {
	Dashboard          DashboardStatus     `json:"dashboard,omitempty"`
	Workbenches        WorkbenchesStatus   `json:"workbenches,omitempty"`
	Kserve             Status              `json:"kserve,omitempty"`
	Kueue              KueueStatus         `json:"kueue,omitempty"`
	Ray                Status              `json:"ray,omitempty"`
	TrustyAI           Status              `json:"trustyai,omitempty"`
	ModelRegistry      ModelRegistryStatus `json:"modelregistry,omitempty"`
	TrainingOperator   Status              `json:"trainingoperator,omitempty"`
	FeastOperator      Status              `json:"feastoperator,omitempty"`
	LlamaStackOperator Status              `json:"llamastackoperator,omitempty"`
}

package components

import "github.com/odhsim/odhsim/internal/api/common"

// Release is an upstream project that a component ships.
type Release struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	RepoURL string `json:"repoUrl,omitempty"`
}

// Releases lists what a component ships.
type Releases struct {
	// +listType=map
	// +listMapKey=name
	Releases []Release `json:"releases,omitempty"`
}

// Status is most components' entry in the DataScienceCluster's status.
type Status struct {
	common.Management `json:",inline"`
	Releases          `json:",inline"`
}

// DashboardStatus is the dashboard's entry.
type DashboardStatus struct {
	common.Management `json:",inline"`

	URL string `json:"url,omitempty"`
}

// KueueStatus is Kueue's entry.
type KueueStatus struct {
	KueueManagement `json:",inline"`
	Releases        `json:",inline"`
}

// ModelRegistryStatus is the model registry's entry.
type ModelRegistryStatus struct {
	Status `json:",inline"`

	RegistriesNamespace string `json:"registriesNamespace,omitempty"`
}

// WorkbenchesStatus is the workbenches' entry.
type WorkbenchesStatus struct {
	Status `json:",inline"`

	WorkbenchNamespace string `json:"workbenchNamespace,omitempty"`
}

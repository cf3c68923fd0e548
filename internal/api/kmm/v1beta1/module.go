package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Module describes a kernel module. Only what preflight reads is typed; the rest is kept as it is.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Module struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ModuleSpec   `json:"spec,omitempty"`
	Status ModuleStatus `json:"status,omitempty"`
}

// ModuleList is a page of Module objects.
// +kubebuilder:object:root=true
type ModuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Module `json:"items"`
}

// ModuleStatus is kept as it is.
// +kubebuilder:pruning:PreserveUnknownFields
type ModuleStatus struct{}

// ModuleSpec is the wanted state.
// +kubebuilder:pruning:PreserveUnknownFields
type ModuleSpec struct {
	ModuleLoader    ModuleLoader                 `json:"moduleLoader"`
	ImageRepoSecret *corev1.LocalObjectReference `json:"imageRepoSecret,omitempty"`
	Selector        map[string]string            `json:"selector"`
	Tolerations     []corev1.Toleration          `json:"tolerations,omitempty"`
}

// InTree reports whether the Module has no loader, and so relies on a driver that comes with the kernel.
func (s ModuleSpec) InTree() bool { return len(s.ModuleLoader.Container.KernelMappings) == 0 }

// ModuleLoader says how the module gets onto a node.
type ModuleLoader struct {
	Container          LoaderContainer `json:"container"`
	ServiceAccountName string          `json:"serviceAccountName,omitempty"`
}

// LoaderContainer holds the defaults for every kernel.
// +kubebuilder:pruning:PreserveUnknownFields
type LoaderContainer struct {
	ImageSource `json:",inline"`

	ContainerImage string `json:"containerImage,omitempty"`
	// +kubebuilder:validation:MinItems=1
	KernelMappings []KernelMapping `json:"kernelMappings"`
	Modprobe       Modprobe        `json:"modprobe"`
}

// KernelMapping overrides the defaults for the kernels that it matches.
// +kubebuilder:pruning:PreserveUnknownFields
type KernelMapping struct {
	ImageSource `json:",inline"`

	// ContainerImage must be there, but may be empty.
	ContainerImage string `json:"containerImage"`
	Literal        string `json:"literal,omitempty"`
	Regexp         string `json:"regexp,omitempty"`
}

// ImageSource says how to reach a driver image, and how to make it.
type ImageSource struct {
	Build       *Build `json:"build,omitempty"`
	Sign        *Sign  `json:"sign,omitempty"`
	RegistryTLS *TLS   `json:"registryTLS,omitempty"`
}

// Modprobe locates the module in its image.
// +kubebuilder:pruning:PreserveUnknownFields
type Modprobe struct {
	ModuleName string `json:"moduleName,omitempty"`
	// +kubebuilder:default=/opt
	DirName string `json:"dirName,omitempty"`
}

// TLS relaxes the connection to a registry.
type TLS struct {
	Insecure              bool `json:"insecure,omitempty"`
	InsecureSkipTLSVerify bool `json:"insecureSkipTLSVerify,omitempty"`
}

// Build makes a driver image from a Dockerfile.
type Build struct {
	DockerfileConfigMap  corev1.LocalObjectReference   `json:"dockerfileConfigMap"`
	BuildArgs            []BuildArg                    `json:"buildArgs,omitempty"`
	BaseImageRegistryTLS TLS                           `json:"baseImageRegistryTLS,omitempty"`
	Secrets              []corev1.LocalObjectReference `json:"secrets,omitempty"`
	KanikoParams         KanikoParams                  `json:"kanikoParams,omitempty"`
	Selector             map[string]string             `json:"selector,omitempty"`
}

// BuildArg is a Dockerfile argument.
type BuildArg struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// KanikoParams chooses the builder's version.
type KanikoParams struct {
	Tag string `json:"tag,omitempty"`
}

// Sign signs the module files of an image.
type Sign struct {
	UnsignedImage            string                      `json:"unsignedImage,omitempty"`
	UnsignedImageRegistryTLS TLS                         `json:"unsignedImageRegistryTLS,omitempty"`
	KeySecret                corev1.LocalObjectReference `json:"keySecret"`
	CertSecret               corev1.LocalObjectReference `json:"certSecret"`
	FilesToSign              []string                    `json:"filesToSign,omitempty"`
}

// Package inference describes the schema of KServe's InferenceService.
// +groupName=serving.kserve.io
// +versionName=v1beta1
package inference

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api/workloads/pieces"
)

// InferenceService serves one model.
type InferenceService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec              `json:"spec,omitempty"`
	Status pieces.OpenStatus `json:"status,omitempty"`
}

// Spec has up to three components, each with pods of its own.
type Spec struct {
	Predictor   Predictor  `json:"predictor"`
	Transformer *Component `json:"transformer,omitempty"`
	Explainer   *Explainer `json:"explainer,omitempty"`
}

// Component is what the predictor, the transformer and the explainer have in common.
type Component struct {
	pieces.ComponentPod `json:",inline"`
	Scaling             `json:",inline"`

	Labels               map[string]string          `json:"labels,omitempty"`
	Annotations          map[string]string          `json:"annotations,omitempty"`
	Timeout              int64                      `json:"timeout,omitempty"`
	CanaryTrafficPercent int64                      `json:"canaryTrafficPercent,omitempty"`
	DeploymentStrategy   *appsv1.DeploymentStrategy `json:"deploymentStrategy,omitempty"`
	Logger               *Logger                    `json:"logger,omitempty"`
	Batcher              *Batcher                   `json:"batcher,omitempty"`
}

// Predictor runs the model.
type Predictor struct {
	Component `json:",inline"`

	Model      *Model   `json:"model,omitempty"`
	WorkerSpec *Workers `json:"workerSpec,omitempty"`

	// These are the older forms, which name the model's format by their key.

	HuggingFace *Server `json:"huggingface,omitempty"`
	LightGBM    *Server `json:"lightgbm,omitempty"`
	ONNX        *Server `json:"onnx,omitempty"`
	Paddle      *Server `json:"paddle,omitempty"`
	PMML        *Server `json:"pmml,omitempty"`
	PyTorch     *Server `json:"pytorch,omitempty"`
	SKLearn     *Server `json:"sklearn,omitempty"`
	TensorFlow  *Server `json:"tensorflow,omitempty"`
	Triton      *Server `json:"triton,omitempty"`
	XGBoost     *Server `json:"xgboost,omitempty"`
}

// Loader is a container that loads a model from storage.
type Loader struct {
	pieces.ServerContainer `json:",inline"`

	RuntimeVersion string   `json:"runtimeVersion,omitempty"`
	StorageURI     string   `json:"storageUri,omitempty"`
	Storage        *Storage `json:"storage,omitempty"`
}

// Storage locates a model through a connection's Secret.
type Storage struct {
	Key        string            `json:"key,omitempty"`
	Path       string            `json:"path,omitempty"`
	SchemaPath string            `json:"schemaPath,omitempty"`
	Parameters map[string]string `json:"parameters,omitempty"`
}

// Server is a container that answers requests for predictions.
type Server struct {
	Loader `json:",inline"`

	ProtocolVersion string `json:"protocolVersion,omitempty"`
}

// Model is a server that a ServingRuntime completes.
type Model struct {
	Server `json:",inline"`

	ModelFormat *ModelFormat `json:"modelFormat,omitempty"`
	Runtime     string       `json:"runtime,omitempty"`
}

// ModelFormat selects the runtimes that can serve a model.
type ModelFormat struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

// Workers spread a model over several nodes.
type Workers struct {
	pieces.WorkerPod `json:",inline"`

	PipelineParallelSize int `json:"pipelineParallelSize,omitempty"`
	TensorParallelSize   int `json:"tensorParallelSize,omitempty"`
}

// Explainer gives reasons for predictions.
type Explainer struct {
	Component `json:",inline"`

	ART *ART `json:"art,omitempty"`
}

// ART is the one explainer that is built in.
type ART struct {
	Loader `json:",inline"`

	Type   string            `json:"type,omitempty"`
	Config map[string]string `json:"config,omitempty"`
}

// Logger sends copies of the traffic to a URL.
type Logger struct {
	URL string `json:"url,omitempty"`
	// +kubebuilder:validation:Enum=all;request;response
	Mode                string   `json:"mode,omitempty"`
	MetadataHeaders     []string `json:"metadataHeaders,omitempty"`
	MetadataAnnotations []string `json:"metadataAnnotations,omitempty"`
}

// Batcher joins requests.
type Batcher struct {
	MaxBatchSize int `json:"maxBatchSize,omitempty"`
	MaxLatency   int `json:"maxLatency,omitempty"`
	Timeout      int `json:"timeout,omitempty"`
}

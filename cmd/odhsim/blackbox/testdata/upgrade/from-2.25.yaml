apiVersion: dscinitialization.opendatahub.io/v1
kind: DSCInitialization
metadata:
  name: default-dsci
spec:
  applicationsNamespace: redhat-ods-applications
  serviceMesh:
    managementState: Removed
---
apiVersion: datasciencecluster.opendatahub.io/v1
kind: DataScienceCluster
metadata:
  name: default-dsc
spec:
  components:
    # The training team's clusters.
    ray:
      managementState: Managed
    codeflare:
      managementState: Managed
    dashboard:
      managementState: Managed
    workbenches:
      managementState: Managed
    kserve:
      managementState: Managed
      defaultDeploymentMode: RawDeployment
      serving:
        managementState: Removed # no Serverless here
---
apiVersion: v1
kind: Namespace
metadata:
  name: queued
  labels: {kueue.openshift.io/managed: "true"}
---
apiVersion: dashboard.opendatahub.io/v1
kind: AcceleratorProfile
metadata: {name: gpu, namespace: redhat-ods-applications}
spec:
  displayName: GPU
  enabled: true
  identifier: nvidia.com/gpu
  tolerations:
  - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
---
apiVersion: dashboard.opendatahub.io/v1alpha1
kind: HardwareProfile
metadata: {name: roomy, namespace: team-a}
spec:
  displayName: Roomy
  enabled: true
  identifiers:
  - {displayName: CPU, identifier: cpu, minCount: 1, defaultCount: 2, maxCount: 4}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  name: on-gpu
  namespace: team-a
  annotations: {opendatahub.io/accelerator-name: gpu}
spec:
  template:
    spec:
      containers:
      - name: on-gpu
        image: pytorch:2025.1
        resources:
          requests: {cpu: "1", memory: 8Gi, nvidia.com/gpu: "1"}
          limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1"}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  name: small
  namespace: team-a
  annotations: {notebooks.opendatahub.io/last-size-selection: Small}
spec:
  template:
    spec:
      containers:
      - name: small
        image: pytorch:2025.1
        resources:
          requests: {cpu: "1", memory: 8Gi}
          limits: {cpu: "2", memory: 8Gi}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  name: lost-accelerator
  namespace: team-a
  annotations: {opendatahub.io/accelerator-name: tpu}
spec: {template: {spec: {containers: [{name: lost-accelerator, image: "pytorch:2025.1"}]}}}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  name: unqueued
  namespace: queued
  annotations: {notebooks.opendatahub.io/last-size-selection: Small}
spec: {template: {spec: {containers: [{name: unqueued, image: "pytorch:2025.1"}]}}}
---
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata:
  name: on-gpu
  namespace: team-a
  annotations: {opendatahub.io/accelerator-name: gpu}
spec:
  supportedModelFormats: [{name: onnx, autoSelect: true}]
  containers: [{name: kserve-container, image: example.test/runtime}]
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: on-gpu, namespace: team-a}
spec:
  predictor:
    model: {modelFormat: {name: onnx}, runtime: on-gpu, storageUri: "oci://example.test/m"}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: medium, namespace: team-a}
spec:
  predictor:
    model:
      modelFormat: {name: onnx}
      storageUri: oci://example.test/m
      resources:
        requests: {cpu: "4", memory: 8Gi}
        limits: {cpu: "8", memory: 10Gi}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: odd-size, namespace: team-a}
spec:
  predictor:
    model:
      modelFormat: {name: onnx}
      storageUri: oci://example.test/m
      resources:
        requests: {cpu: 500m}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: serverless
  namespace: team-a
  annotations: {serving.kserve.io/deploymentMode: Serverless}
spec:
  predictor:
    model: {modelFormat: {name: onnx}, storageUri: "oci://example.test/m"}

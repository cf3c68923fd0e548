# Two teams share eight H100s through Kueue, and a third serves a model on the L40S nodes without a queue.
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: kueue-operator, namespace: openshift-kueue-operator}
spec: {name: kueue-operator, source: redhat-operators, sourceNamespace: openshift-marketplace}
---
apiVersion: v1
kind: Namespace
metadata: {name: research, labels: {kueue.openshift.io/managed: "true"}}
---
apiVersion: v1
kind: Namespace
metadata: {name: product, labels: {kueue.openshift.io/managed: "true"}}
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata: {name: h100}
spec:
  nodeLabels: {gpu: h100}
  tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: {name: research}
spec:
  cohort: company
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [nvidia.com/gpu]
    flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 4}]}]
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: {name: product}
spec:
  cohort: company
  namespaceSelector: {}
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [nvidia.com/gpu]
    flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 4}]}]
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata: {name: gpus, namespace: research}
spec: {clusterQueue: research}
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata: {name: gpus, namespace: product}
spec: {clusterQueue: product}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: lab, namespace: research}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: lab, namespace: research, labels: {kueue.x-k8s.io/queue-name: gpus}}
spec:
  template:
    spec:
      containers: [{name: lab, image: example.test/lab, resources: {limits: {nvidia.com/gpu: 1}}}]
      volumes: [{name: home, persistentVolumeClaim: {claimName: lab}}]
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: tune, namespace: research, labels: {kueue.x-k8s.io/queue-name: gpus}}
spec:
  pytorchReplicaSpecs:
    Worker:
      replicas: 6
      template:
        spec:
          containers: [{name: pytorch, image: example.test/tune, resources: {limits: {nvidia.com/gpu: 1}}}]
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: chat, namespace: product, labels: {kueue.x-k8s.io/queue-name: gpus}}
spec:
  predictor:
    minReplicas: 2
    model: {modelFormat: {name: vLLM}, resources: {limits: {nvidia.com/gpu: 2}}}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: demo, namespace: product, labels: {kueue.x-k8s.io/queue-name: gpu}}
spec:
  template:
    spec:
      containers: [{name: demo, image: example.test/lab, resources: {limits: {nvidia.com/gpu: 1}}}]
---
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata: {name: vllm, namespace: search}
spec:
  supportedModelFormats: [{name: vLLM}]
  nodeSelector: {gpu: l40s}
  containers: [{name: kserve-container, image: example.test/vllm, resources: {limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}}}]
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: embed, namespace: search}
spec:
  predictor:
    minReplicas: 5
    model: {modelFormat: {name: vLLM}, runtime: vllm}

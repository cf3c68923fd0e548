# One team with a quota of one GPU, and two notebooks that each want one. docs/queues.md walks through it.
apiVersion: v1
kind: Namespace
metadata:
  name: team
  labels: {kueue.openshift.io/managed: "true"}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: gpu}
spec:
  nodeLabels: {nvidia.com/gpu.present: "true"}
  tolerations: [{key: nvidia.com/gpu, operator: Exists}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: team}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [nvidia.com/gpu]
    flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 1}]}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: gpus, namespace: team}
spec: {clusterQueue: team}
---
apiVersion: infrastructure.opendatahub.io/v1
kind: HardwareProfile
metadata: {name: queued, namespace: team}
spec:
  identifiers: [{displayName: GPU, identifier: nvidia.com/gpu, minCount: 1, defaultCount: 1, maxCount: 1}]
  scheduling: {type: Queue, kueue: {localQueueName: gpus}}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  name: first
  namespace: team
  annotations: {opendatahub.io/hardware-profile-name: queued}
spec:
  template: {spec: {containers: [{name: first, image: example.test/notebook}]}}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  name: second
  namespace: team
  annotations: {opendatahub.io/hardware-profile-name: queued}
spec:
  template: {spec: {containers: [{name: second, image: example.test/notebook}]}}

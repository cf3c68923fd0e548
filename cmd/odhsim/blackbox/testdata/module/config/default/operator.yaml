apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: workbenches.components.platform.opendatahub.io}
spec:
  group: components.platform.opendatahub.io
  scope: Cluster
  names: {kind: Workbenches, plural: workbenches}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties: {verbose: {type: boolean}}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: example}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: example}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: example}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: example-controller-manager}
spec:
  selector: {matchLabels: {app: example}}
  template:
    metadata: {labels: {app: example}}
    spec:
      serviceAccountName: example
      containers:
      - name: manager
        image: example.test/module:dev
        command: [/manager, operate, workbenches, workbenches]

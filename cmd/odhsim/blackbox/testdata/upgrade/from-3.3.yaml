apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: opendatahub-operator, namespace: openshift-operators}
spec:
  name: opendatahub-operator
  channel: stable-3.3
  installPlanApproval: Manual
  source: community-operators
  sourceNamespace: openshift-marketplace
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gates
  namespace: openshift-operators
  labels: {platform.opendatahub.io/upgrade-gate: "true"}
data:
  ack-3.5.0-backup: Back up the model registry first.
---
apiVersion: datasciencecluster.opendatahub.io/v2
kind: DataScienceCluster
metadata:
  name: default-dsc
spec:
  components:
    workbenches:
      managementState: Managed
    llamastackoperator:
      managementState: Managed # for the chat demo
---
apiVersion: infrastructure.opendatahub.io/v1
kind: HardwareProfile
metadata: {name: small, namespace: team-a}
spec:
  identifiers:
  - {displayName: CPU, identifier: cpu, minCount: 1, defaultCount: 2, maxCount: 4}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  name: lab
  namespace: team-a
  annotations: {opendatahub.io/hardware-profile-name: small}
spec: {template: {spec: {containers: [{name: lab, image: example.test/lab}]}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shared-work, namespace: opendatahub}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}

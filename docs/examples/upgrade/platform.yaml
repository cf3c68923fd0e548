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
metadata:
  name: small
  namespace: team-a
spec:
  identifiers:
  - {displayName: CPU, identifier: cpu, minCount: 1, defaultCount: 2, maxCount: 4}

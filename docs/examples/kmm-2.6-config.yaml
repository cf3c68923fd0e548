# Both of KMM's programs read this; kmm-2.6.yaml names it.
apiVersion: v1
kind: ConfigMap
metadata: {name: kmm-manager, namespace: kmm-operator-system}
data:
  controller_config.yaml: |
    healthProbeBindAddress: "0"
    leaderElection: {enabled: false}
    metrics: {bindAddress: "0"}

# Both of KMM's programs read this; kmm.yaml names it.
healthProbeBindAddress: "0"
leaderElection: {enabled: false}
metrics: {bindAddress: "0"}
webhookPort: 9443

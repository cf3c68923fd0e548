# OpenShift lets an object block its owner's deletion only if its author may update the owner's finalizers. The role of
# KMM's upstream build lacks that right, without which its preflight never gets past InProgress.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kmm-finalizers}
rules:
- {apiGroups: [kmm.sigs.x-k8s.io], resources: ["*/finalizers"], verbs: [update]}

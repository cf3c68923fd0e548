# OLM installs other operators, so it is given every right; olm.yaml names this.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: olm}
rules:
- {apiGroups: ["*"], resources: ["*"], verbs: ["*"]}
- {nonResourceURLs: ["*"], verbs: ["*"]}

# Operator Lifecycle Manager's olm program as a process target. docs/targets.md says what each variable must point at.
version: 1
name: operator-lifecycle-manager
implements: [olm]
settle: 1s
programs:
- name: olm
  command: ${OLM_BINARY}
  args: [--namespace, olm]
  namespace: olm
  crds: ["${OLM_CRDS}"]
  rbac: [olm-rbac.yaml]

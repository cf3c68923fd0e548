# Kernel Module Management v2.6.0 as a process target. docs/targets.md says what each variable must point at.
version: 1
name: kernel-module-management
release: 2.6.0
implements: [kmm]
supports: [accelerators, driver-builds]
defects: [D3, D6, D7, D8, D9]
settle: 1s
programs:
- name: kmm-manager
  command: ${KMM_MANAGER}
  args: [--config, kmm-manager]
  namespace: kmm-operator-system
  env:
    OPERATOR_NAMESPACE: kmm-operator-system
    RELATED_IMAGE_WORKER: example.test/worker:latest
    RELATED_IMAGE_BUILD: example.test/kaniko:latest
    RELATED_IMAGE_SIGN: example.test/sign:latest
  rbac: ["${KMM_CONFIG}/rbac/role.yaml", "${KMM_CONFIG}/rbac-base/event_recorder_clusterrole.yaml", kmm-2.6-rbac.yaml]
  seed: [kmm-2.6-config.yaml]
- name: kmm-webhook
  command: ${KMM_WEBHOOK}
  args: [--config, kmm-manager, --enable-preflightvalidation]
  namespace: kmm-operator-system
  env: {OPERATOR_NAMESPACE: kmm-operator-system}
  rbac: ["${KMM_CONFIG}/rbac/role.yaml"]
  crds: ["${KMM_CONFIG}/crd/bases"]
  webhooks:
    port: 9443
    converts: [preflightvalidations.kmm.sigs.x-k8s.io]

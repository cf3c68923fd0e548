# Kernel Module Management v2.1.1 as a process target. docs/targets.md says what each variable must point at.
version: 1
name: kernel-module-management
release: 2.1.1
implements: [kmm]
defects: [D3, D4, D5]
settle: 1s
programs:
- name: kmm-manager
  command: ${KMM_MANAGER}
  args: [--config, kmm-config.yaml]
  dir: .
  env:
    RELATED_IMAGE_WORKER: example.test/worker:latest
    RELATED_IMAGE_BUILD: example.test/kaniko:latest
    RELATED_IMAGE_SIGN: example.test/sign:latest
  rbac: ["${KMM_CONFIG}/rbac/role.yaml", "${KMM_CONFIG}/rbac-base/event_recorder_clusterrole.yaml"]
- name: kmm-webhook
  command: ${KMM_WEBHOOK}
  args: [--config, kmm-config.yaml, --enable-preflightvalidation]
  dir: .
  crds: ["${KMM_CONFIG}/crd/bases"]
  webhooks:
    port: 9443
    converts: [preflightvalidations.kmm.sigs.x-k8s.io]

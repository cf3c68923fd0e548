# opendatahub-operator v3.4.0-ea.1 as a process target. docs/targets.md says what each variable must point at.
version: 1
name: opendatahub-operator
release: 3.4.0-ea.1
flavour: odh
implements: [odh]
defects: [BUG-1, BUG-2, BUG-3, BUG-4, BUG-5, BUG-6, BUG-9, BUG-11, BUG-12, BUG-14, BUG-20, BUG-21, BUG-22, BUG-23, BUG-24]
programs:
- name: opendatahub-operator
  command: ${ODH_BINARY}
  # The operator rewrites files among its manifests, so it gets a copy.
  copy:
    manifests: ${ODH_MANIFESTS}
  env:
    OPERATOR_NAMESPACE: openshift-operators
    ODH_PLATFORM_TYPE: OpenDataHub
    DISABLE_DSC_CONFIG: "true"
    DEFAULT_MANIFESTS_PATH: ${WORK_DIR}/manifests
  ready: http://127.0.0.1:8081/readyz
  crds: ["${ODH_CONFIG}/crd/bases"]
  rbac: ["${ODH_CONFIG}/rbac/role.yaml"]
  webhooks:
    port: 9443
    configurations: ["${ODH_CONFIG}/webhook/manifests.yaml"]
    converts:
    - datascienceclusters.datasciencecluster.opendatahub.io
    - dscinitializations.dscinitialization.opendatahub.io

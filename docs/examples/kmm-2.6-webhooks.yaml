# The one webhook of KMM's that is about preflight. The scenarios write Modules that its webhook on Modules would refuse.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: preflight}
webhooks:
- name: vpreflightvalidation.kb.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: webhook, namespace: system, path: /validate-kmm-sigs-x-k8s-io-v1beta2-preflightvalidation}
  rules:
  - {apiGroups: [kmm.sigs.x-k8s.io], apiVersions: [v1beta2], operations: [CREATE, UPDATE], resources: [preflightvalidations]}

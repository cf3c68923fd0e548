apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: widget-operator.v1.2.3, namespace: placeholder}
spec:
  displayName: Widgets
  version: 1.2.3
  installModes: [{type: AllNamespaces, supported: true}]
  customresourcedefinitions:
    owned: [{name: widgets.components.platform.opendatahub.io, kind: Widget, version: v1alpha1}]
  install:
    strategy: deployment
    spec:
      permissions:
      - serviceAccountName: widgets
        rules:
        - {apiGroups: ["", apps], resources: [configmaps, deployments], verbs: ["*"]}
      clusterPermissions:
      - serviceAccountName: widgets
        rules:
        - {apiGroups: [components.platform.opendatahub.io], resources: [widgets, widgets/status], verbs: ["*"]}
      deployments:
      - name: widgets
        spec:
          selector: {matchLabels: {app: widgets}}
          template:
            metadata: {labels: {app: widgets}}
            spec:
              serviceAccountName: widgets
              containers:
              - name: manager
                image: example.test/widgets@sha256:0000000000000000000000000000000000000000000000000000000000000000
                args: [operate, widgets, widget]
                readinessProbe: {tcpSocket: {port: 9443}, periodSeconds: 1}
  webhookdefinitions:
  - type: ValidatingAdmissionWebhook
    generateName: templates.example.test
    deploymentName: widgets
    targetPort: 9443
    webhookPath: /admit
    sideEffects: None
    admissionReviewVersions: [v1]
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [podtemplates], operations: [CREATE]}]

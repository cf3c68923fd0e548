apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: s}
spec: {name: rhods-operator, channel: stable-3.4}
---
apiVersion: datasciencecluster.opendatahub.io/v2
kind: DataScienceCluster
metadata: {name: default-dsc}
spec:
  components:
    dashboard: {managementState: Managed}
    kserve:
      managementState: Managed
      rawDeploymentServiceConfig: Headed
      modelsAsService: {managementState: Managed}
    ray: {managementState: Removed}
---
apiVersion: v1
kind: Secret
metadata: {name: maas-db-config, namespace: redhat-ods-applications}
stringData: {DB_CONNECTION_URL: "postgres://u:hunter2@db"}
---
apiVersion: v1
kind: Secret
metadata: {name: address, namespace: team, annotations: {opendatahub.io/connection-type-protocol: uri}}
stringData: {URI: "https://u:hunter2@models"}
---
apiVersion: v1
kind: Secret
metadata: {name: keyless, namespace: team, annotations: {opendatahub.io/connection-type-protocol: uri}}
stringData: {URL: "https://u:hunter2@models"}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: maas-default-gateway, namespace: openshift-ingress}
spec: {gatewayClassName: openshift-default}
---
apiVersion: infrastructure.opendatahub.io/v1
kind: HardwareProfile
metadata: {name: small, namespace: team}
spec: {identifiers: [{displayName: CPU, identifier: cpu, minCount: 1, defaultCount: 1, maxCount: 4}]}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: connected
  namespace: team
  annotations: {opendatahub.io/connections: address, opendatahub.io/hardware-profile-name: small}
spec: {predictor: {model: {modelFormat: {name: vLLM}, runtime: vllm}}}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: keyless, namespace: team, annotations: {opendatahub.io/connections: keyless}}
spec: {predictor: {model: {modelFormat: {name: vLLM}}}}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: knative
  namespace: team
  labels: {kueue.x-k8s.io/queue-name: nowhere}
  annotations: {serving.kserve.io/deploymentMode: Serverless, opendatahub.io/connections: absent}
spec: {predictor: {model: {modelFormat: {name: vLLM}, runtime: other}}}
---
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata: {name: vllm, namespace: team}
spec:
  containers: [{name: kserve-container, imgae: vllm}]
---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: ray, namespace: team}
spec: {headGroupSpec: {template: {spec: {containers: [{name: head}]}}}}
---
apiVersion: opendatahub.io/v1alpha
kind: OdhDashboardConfig
metadata: {name: odh-dashboard-config, namespace: redhat-ods-applications}
spec:
  dashboardConfig:
    agentOps: true
    disableKueue: "false"
---
apiVersion: services.platform.opendatahub.io/v1alpha1
kind: Auth
metadata: {name: auth}
spec: {adminGroups: [admins], allowedGroups: [system:authenticated]}
---
apiVersion: services.platform.opendatahub.io/v1alpha1
kind: GatewayConfig
metadata: {name: mine}
spec: {}
---
apiVersion: components.platform.opendatahub.io/v1alpha1
kind: Kserve
metadata: {name: default-kserve}
spec: {rawDeploymentServiceConfig: Headless}
---
apiVersion: maas.opendatahub.io/v1alpha1
kind: AITenant
metadata: {name: t}
spec: {}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: q, namespace: team}
spec: {clusterQueue: cq, somethingNew: 1}

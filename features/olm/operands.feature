@olm @simulator
Feature: Prerequisite operators look after their own kinds

  @OLM-23 @id:operands-1
  Scenario: A server with storage is available once there are volumes
    Given the "lvms" operator is not installed
    And the "cluster-observability" operator is installed
    And I delete the StorageClass "volumes.odhsim.io"
    When I create the Perses "charts" with spec {}
    Then the Perses "charts" has condition "Available" False
    And the PersistentVolumeClaim "storage-charts-0" has {spec: {resources: {requests: {storage: 1Gi}}}, status: {phase: Pending}}
    When the "lvms" operator is installed
    Then the Perses "charts" has condition "Available" True

  @OLM-23 @id:operands-2
  Scenario: With Service Mesh, a Gateway takes routes
    Given the "servicemeshoperator3" operator is installed
    And I create the GatewayClass "$(unique)" with spec {controllerName: openshift.io/gateway-controller/v1}
    And I create the Gateway "door" with spec {gatewayClassName: $(unique), listeners: [{name: http, port: 80, protocol: HTTP}]}
    When I create the HTTPRoute "way" with spec {parentRefs: [{name: door}], rules: [{backendRefs: [{name: app, port: 80}]}]}
    Then the Gateway "door" has status {listeners: [{name: http, attachedRoutes: 1}]}
    And the Service "door-$(unique)" has spec {type: LoadBalancer, ports: [{name: http, port: 80}]}
    And the HTTPRoute "way" has status {parents: [{conditions: [{type: Accepted, status: "True"}, {reason: BackendNotFound}]}]}
    When I create the Service "app" with spec {ports: [{port: 80}]}
    Then the HTTPRoute "way" has status {parents: [{conditions: [{type: Accepted}, {type: ResolvedRefs, status: "True"}]}]}

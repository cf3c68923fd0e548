@platform @needs:reconciliation
Feature: A DSCInitialization creates the platform's services once

  Background:
    Given a DSCInitialization

  @BOOT-11 @BOOT-12 @BOOT-13 @BOOT-14 @id:services-1
  Scenario: Auth, the gateway and the default profile start with their defaults
    Then the Auth has {metadata: {ownerReferences: null}, spec: {adminGroups: [$(admins)], allowedGroups: ["system:authenticated"]}}
    And the GatewayConfig has:
      """
      metadata: {ownerReferences: [{kind: DSCInitialization, controller: true}]}
      spec:
        certificate: {type: OpenshiftDefaultIngress, secretName: data-science-gatewayconfig-tls}
        cookie: {expire: 24h0m0s, refresh: 1h0m0s}
        authProxyTimeout: 5s
      """
    And the HardwareProfile "default-profile" in "$(applications)" has:
      """
      metadata:
        ownerReferences: [{kind: DSCInitialization, controller: true}]
        labels: {app.opendatahub.io/hardwareprofile: "true", app.kubernetes.io/part-of: hardwareprofile}
        annotations: {opendatahub.io/disabled: "false", opendatahub.io/display-name: default-profile, opendatahub.io/managed: "false"}
      spec:
        scheduling: null
        identifiers:
        - {identifier: cpu, resourceType: CPU, minCount: 1, defaultCount: 2, maxCount: 4}
        - {identifier: memory, resourceType: Memory, minCount: 2Gi, defaultCount: 4Gi, maxCount: 8Gi}
      """

  @BOOT-11 @BOOT-12 @BOOT-13 @DSCI-8 @id:services-2
  Scenario Outline: The <kind> is created again after it is deleted
    Given I remember field "metadata.uid" of the <object> as "first"
    When I delete the <object>
    Then field "metadata.uid" of the <object> differs from $(first)

    Examples:
      | kind            | object                                                 |
      | Auth            | Auth                                                   |
      | GatewayConfig   | GatewayConfig                                          |
      | default profile | HardwareProfile "default-profile" in "$(applications)" |

  @BOOT-13 @id:services-3
  Scenario: An edit of the default profile is kept
    When I patch the HardwareProfile "default-profile" in "$(applications)" with spec {identifiers: [{displayName: CPU, identifier: cpu, minCount: 1, defaultCount: 3}]}
    And a v2 client labels the DSCInitialization
    Then the HardwareProfile "default-profile" in "$(applications)" still has spec {identifiers: [{defaultCount: 3}]}

  @BOOT-15 @needs:gateway-domain @id:services-4
  Scenario: The gateway's domain follows its spec
    Then the GatewayConfig has status {domain: rh-ai.$(domain)}
    When I patch the GatewayConfig with spec {subdomain: ai, domain: example.test}
    Then the GatewayConfig has status {domain: ai.example.test}

  @BOOT-15 @id:services-5
  Scenario: The GatewayConfig is ready when its Gateway is
    Then the GatewayConfig has condition "GatewayConfigReady" False with reason "NotReady" saying "Gateway is not ready"
    When I patch the Gateway "data-science-gateway" in "openshift-ingress" with status:
      """
      conditions: [{type: Accepted, status: "True", reason: Accepted, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]
      """
    Then the GatewayConfig has condition "GatewayConfigReady" True with reason "Ready" saying "Gateway is ready"

  @BOOT-16 @id:services-6
  Scenario: Auth's groups are bound to the platform's roles
    When I patch the Auth with spec {adminGroups: [leads], allowedGroups: [staff]}
    Then the RoleBinding "data-science-admingroup-rolebinding" in "$(applications)" has {subjects: [{kind: Group, name: leads}]}
    And the ClusterRoleBinding "data-science-admingroupcluster-rolebinding" has {subjects: [{name: leads}]}
    And the ClusterRoleBinding "data-science-allowedgroupcluster-rolebinding" has {subjects: [{name: staff}]}
    And the Group "$(admins)" exists

  @BOOT-16 @needs:ingress-admin-role @id:services-7
  Scenario: Administrators get a role in the gateway's namespace
    Then the RoleBinding "data-science-admingroup-ingress-rolebinding" in "openshift-ingress" has {subjects: [{name: $(admins)}]}

@olm
Feature: An Operator lists the objects that carry its label

  @OLM-3 @OLM-4 @OLM-5 @id:operator-1
  Scenario: Each label key on an object makes an Operator, whatever its value
    When I create the Secret "shared" with {metadata: {labels: {operators.coreos.com/$(unique): "", operators.coreos.com/$(unique)-too: any}}}
    Then field "status.components" of the Operator "$(unique)" equals:
      """
      labelSelector: {matchExpressions: [{key: operators.coreos.com/$(unique), operator: Exists}]}
      refs: [{apiVersion: v1, kind: Secret, namespace: $(namespace), name: shared}]
      """
    And the Operator "$(unique)-too" has {metadata: {labels: null, ownerReferences: null, finalizers: null}, status: {components: {refs: [{name: shared}]}}}

  @OLM-5 @id:operator-2
  Scenario: A hand-made Operator gets its selector, cut to fit a label
    When I create the Operator "$(unique)-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-past-the-limit"
    Then field "status.components" of the Operator "$(unique)-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-past-the-limit" equals:
      """
      labelSelector: {matchExpressions: [{key: operators.coreos.com/$(unique)-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, operator: Exists}]}
      """

  @OLM-6 @OLM-7 @OLM-8 @id:operator-3
  Scenario: Refs are sorted by kind, namespace and name, and some kinds show only when marked as managed
    When I apply:
      """
      {apiVersion: v1, kind: Secret, metadata: {name: b, labels: {operators.coreos.com/$(unique): ""}}}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: a, labels: {operators.coreos.com/$(unique): ""}}}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: z, namespace: default, labels: {operators.coreos.com/$(unique): ""}}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: hidden, labels: {operators.coreos.com/$(unique): ""}}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: seen, labels: {operators.coreos.com/$(unique): "", olm.managed: "true"}}}
      ---
      {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $(unique), labels: {operators.coreos.com/$(unique): "", olm.managed: "true"}}}
      """
    Then the "name" values of field "status.components.refs" of the Operator "$(unique)" are [$(unique), seen, z, a, b]

  @OLM-9 @id:operator-4
  Scenario: A component's conditions are copied, without their other fields
    Given I create the Subscription "sub" with spec {name: $(unique), source: catalog, sourceNamespace: default}
    When I patch the Subscription "sub" with status:
      """
      lastUpdated: "2026-01-01T00:00:00Z"
      conditions:
      - {type: ResolutionFailed, status: "True", reason: Missing, message: no such package, lastHeartbeatTime: "2026-01-01T00:00:00Z"}
      - {type: CatalogSourcesUnhealthy, status: "False"}
      """
    Then field "status.components.refs[sub].conditions" of the Operator "$(unique).$(namespace)" equals:
      """
      - {type: ResolutionFailed, status: "True", reason: Missing, message: no such package}
      - {type: CatalogSourcesUnhealthy, status: "False"}
      """

  @OLM-11 @id:operator-5
  Scenario: An edit of the status is undone
    Given I create the Secret "part" with {metadata: {labels: {operators.coreos.com/$(unique): ""}}}
    And the Operator "$(unique)" has status {components: {refs: [{name: part}]}}
    When I patch the Operator "$(unique)" with status {components: {refs: [{kind: Secret, name: invented}]}}
    Then the Operator "$(unique)" has status {components: {refs: [{name: part}]}}

  @OLM-11 @provisional @id:operator-6
  Scenario: A Service alone makes no Operator
    When I create the Service "lone" with {metadata: {labels: {operators.coreos.com/$(unique): "", olm.managed: "true"}}, spec: {ports: [{port: 80}]}}
    And I create the Secret "other" with {metadata: {labels: {operators.coreos.com/$(unique)-other: ""}}}
    Then the Operator "$(unique)-other" exists
    And the Operator "$(unique)" is still absent

  @OLM-17 @OLM-18 @id:operator-7
  Scenario: An Operator comes back while it has a component, and is never deleted for having none
    Given I create the Secret "part" with {metadata: {labels: {operators.coreos.com/$(unique): ""}}}
    And I remember field "metadata.uid" of the Operator "$(unique)" as "first"
    When I delete the Operator "$(unique)"
    Then field "metadata.uid" of the Operator "$(unique)" differs from $(first)
    And the Operator "$(unique)" has status {components: {refs: [{name: part}]}}
    When I delete the Secret "part"
    Then the Operator "$(unique)" has status {components: {refs: null}}
    And the Operator "$(unique)" still exists
    When I delete the Operator "$(unique)"
    Then the Operator "$(unique)" is still absent

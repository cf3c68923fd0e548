@resilience @needs:reconciliation
Feature: Drift is repaired

  Background:
    Given a ready platform with "ray" Managed
    And I remember field "metadata.name" of the Deployment labelled "platform.opendatahub.io/part-of=ray" in "$(applications)" as "operand"

  @COMP-5 @id:drift-1
  Scenario: A deleted Deployment comes back
    Given I remember field "metadata.uid" of the Deployment "$(operand)" in "$(applications)" as "first"
    When I delete the Deployment "$(operand)" in "$(applications)"
    Then field "metadata.uid" of the Deployment "$(operand)" in "$(applications)" differs from $(first)
    And the DataScienceCluster has condition "Ready" True

  @COMP-5 @id:drift-2
  Scenario: A changed image is restored, and changed resources are kept
    Given I remember field "spec.template.spec.containers[0].name" of the Deployment "$(operand)" in "$(applications)" as "container"
    When I apply the Deployment "$(operand)" in "$(applications)" with spec:
      """
      template: {spec: {containers: [{name: $(container), image: example.test/other, resources: {requests: {cpu: 77m}}}]}}
      """
    Then field "spec.template.spec.containers[0].image" of the Deployment "$(operand)" in "$(applications)" differs from example.test/other
    And field "spec.template.spec.containers[0].resources.requests.cpu" of the Deployment "$(operand)" in "$(applications)" already equals 77m

  @COMP-5 @id:drift-3
  Scenario: A Deployment that is marked as managed gets its replicas back too
    When I patch the Deployment "$(operand)" in "$(applications)" with {metadata: {annotations: {opendatahub.io/managed: "true"}}, spec: {replicas: 3}}
    Then the Deployment "$(operand)" in "$(applications)" has spec {replicas: 1}

  @COMP-5 @DSC-14 @id:drift-4
  Scenario: A Deployment that is marked as unmanaged is disowned, and outlives its component
    When I patch the Deployment "$(operand)" in "$(applications)" with {metadata: {annotations: {opendatahub.io/managed: "false"}}}
    Then the Deployment "$(operand)" in "$(applications)" has {metadata: {ownerReferences: null}}
    When I set "ray" to Removed
    Then the Ray is absent
    And the Deployment "$(operand)" in "$(applications)" still exists

  @DSC-15 @defect:BUG-25 @id:drift-5
  Scenario: A deleted component comes back
    Given I remember field "metadata.uid" of the Ray as "first"
    # A pass that is still under way would bring it back even without a watch.
    And the target settles
    When I delete the Ray
    Then field "metadata.uid" of the Ray differs from $(first)
    And the Ray has condition "Ready" True

  @DSC-15 @id:drift-6
  Scenario: An edit of a component's own object is reverted
    Given I patch the DataScienceCluster with spec {components: {trustyai: {managementState: Managed, eval: {lmeval: {permitOnline: deny}}}}}
    And the TrustyAI exists
    When I patch the TrustyAI with spec {eval: {lmeval: {permitOnline: allow}}}
    Then the TrustyAI has spec {eval: {lmeval: {permitOnline: deny}}}

  @DSC-15 @provisional @id:drift-7
  Scenario: A restart replaces nothing, and the target goes on working
    Given I remember field "metadata.uid" of the Deployment "$(operand)" in "$(applications)" as "first"
    When the target restarts
    And I set "trainingoperator" to Managed
    Then the DataScienceCluster has condition "TrainingOperatorReady" True
    And field "metadata.uid" of the Deployment "$(operand)" in "$(applications)" already equals $(first)

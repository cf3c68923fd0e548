@platform @needs:reconciliation
Feature: The DataScienceCluster sums up its components

  @DSC-5 @DSC-8 @provisional @needs:spark @lacks:modules @id:status-1
  Scenario: A pass gives 19 conditions, the deciding ones first and the rest by name
    Given a ready platform
    Then the "type" values of field "status.conditions" of the DataScienceCluster are:
      """
      [Ready, ProvisioningSucceeded, ComponentsReady, AIPipelinesReady, DashboardReady, FeastOperatorReady, KserveReady, KueueReady,
       LlamaStackOperatorReady, MLflowOperatorReady, ModelControllerReady, ModelRegistryReady, ModelsAsServiceReady, RayReady,
       SparkOperatorReady, TrainerReady, TrainingOperatorReady, TrustyAIReady, WorkbenchesReady]
      """

  @DSC-2 @DSC-9 @DSC-10 @DSC-12 @id:status-2
  Scenario: With nothing enabled it is Ready, since informational conditions have no say
    Given a ready platform
    Then the DataScienceCluster has condition "ComponentsReady" True with reason "NoManagedComponents"
    And the DataScienceCluster has condition "Ready" True with reason ""
    And field "status.conditions[RayReady].severity" of the DataScienceCluster equals Info
    And the DataScienceCluster has status {components: {kueue: {managementState: Removed}, trainer: {managementState: Removed}}}

  @DSC-1 @DSC-7 @lacks:preconditions @id:status-3
  Scenario: Without a DSCInitialization it fails early, and recovers when there is one
    When I create the DataScienceCluster with spec {components: {ray: {managementState: Managed}}}
    Then the DataScienceCluster has condition "Ready" False with reason "Error" saying "dscinitializations.dscinitialization.opendatahub.io \"\" not found"
    And the "type" values of field "status.conditions" of the DataScienceCluster are [Ready, ProvisioningSucceeded]
    And the DataScienceCluster gets a Warning event "ProvisioningError"
    And the Ray is already absent
    Given a DSCInitialization
    Then the DataScienceCluster has condition "Ready" True

  @DSC-7 @BUG-10 @provisional @id:status-4
  Scenario: The message for a missing DSCInitialization names the DataScienceCluster
    When I create the DataScienceCluster with spec {}
    Then the DataScienceCluster has condition "ProvisioningSucceeded" False saying "failed to get a valid DataScienceCluster instance"

  @DSC-6 @id:status-5
  Scenario: A new component is first reported as not ready, with no reason
    Given a ready platform
    And I record field "status.conditions[RayReady].status" of the DataScienceCluster
    When I set "ray" to Managed
    Then the recorded values begin with ["False", "True"]

  @DSC-4 @DSC-10 @DSC-11 @id:status-6
  Scenario: The observed generation moves only when a pass ends Ready
    Given the "jobset" and "kueue" operators are not installed
    And a ready platform
    When I patch the DataScienceCluster with spec {components: {trainer: {managementState: Managed}, kueue: {managementState: Unmanaged}}}
    Then the DataScienceCluster has condition "Ready" False with reason "NotReady"
    And field "status.conditions[ComponentsReady].message" of the DataScienceCluster matches '^Some components are not ready: (kueue, ?trainer|trainer, ?kueue)$'
    And the DataScienceCluster has status {phase: Not Ready, observedGeneration: 1}
    When I set "trainer" and "kueue" to Removed
    Then the DataScienceCluster has status {phase: Ready, observedGeneration: 3}

  @DSC-5 @id:status-7
  Scenario: The old finalizer is taken off
    Given a DSCInitialization
    When I create the DataScienceCluster with {metadata: {finalizers: [datasciencecluster.opendatahub.io/finalizer]}, spec: {}}
    Then the DataScienceCluster has {metadata: {finalizers: null}}

  @DSC-5 @defect:BUG-12 @id:status-8
  Scenario: A condition's time moves only when its status does
    Given a ready platform
    And I remember field "status.conditions[Ready].lastTransitionTime" of the DataScienceCluster as "since"
    When the clock reaches the next second
    And I set "ray" to Removed
    And the DataScienceCluster has status {observedGeneration: 2}
    Then field "status.conditions[Ready].lastTransitionTime" of the DataScienceCluster already equals $(since)

  @defect:BUG-12 @id:status-9
  Scenario: A label moves no condition's time
    Then the invariant "transition-times" holds for these writes to the DataScienceCluster [{verb: create, version: v2, body: {spec: {}}}]

  @DSC-10 @defect:BUG-22 @id:status-10
  Scenario: A component that is stuck in deletion is not ready
    Given a ready platform with "ray" Managed
    And the target settles
    When I patch the Ray with {metadata: {finalizers: [example.test/hold]}}
    And I delete the Ray
    Then the DataScienceCluster has condition "ComponentsReady" False

  @DSC-9 @needs:modules @id:status-11
  Scenario: The AI gateway's parts each have a condition
    Given a ready platform with components {aigateway: {managementState: Managed, modelsAsAService: {managementState: Managed}}}
    Then the DataScienceCluster has condition "ModulesReady" True
    And the DataScienceCluster has condition "ModelsAsAServiceReady" True
    And the DataScienceCluster has condition "BatchGatewayReady" False with reason "Removed"

  @DSC-1 @needs:upgrade-gates @id:status-12
  Scenario: An upgrade gate holds components back until it is acknowledged
    Given I create the ConfigMap "gates" in "$(home)" with:
      """
      metadata: {labels: {platform.opendatahub.io/upgrade-gate: "true"}}
      data: {ack-$(release)-storage: Move the storage first}
      """
    And a platform with "ray" Managed
    Then the DataScienceCluster has condition "ProvisioningProgress" False with reason "AdminAckRequired"
    And the Ray is already absent
    When I patch the ConfigMap "odh-upgrade-acks" in "$(home)" with {data: {ack-$(release)-storage: "true"}}
    Then the DataScienceCluster has condition "RayReady" True

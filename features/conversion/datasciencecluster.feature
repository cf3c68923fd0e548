@conversion @needs:reconciliation
Feature: A DataScienceCluster reads the same through v1 and v2

  @CONV-1 @CONV-2 @id:dsc-versions-1
  Scenario: Shared components are copied to v2, and pipelines are renamed
    When I create the v1 DataScienceCluster with:
      """
      metadata: {labels: {team: a}, annotations: {note: kept}}
      spec:
        components:
          dashboard: {managementState: Managed}
          kserve: {managementState: Managed, rawDeploymentServiceConfig: Headed, nim: {managementState: Removed}}
          kueue: {managementState: Unmanaged, defaultLocalQueueName: team}
          datasciencepipelines: {managementState: Managed, argoWorkflowsControllers: {managementState: Removed}}
      """
    Then the v2 DataScienceCluster already has:
      """
      metadata: {labels: {team: a}, annotations: {note: kept}}
      spec:
        components:
          dashboard: {managementState: Managed}
          kserve: {managementState: Managed, rawDeploymentServiceConfig: Headed, nim: {managementState: Removed}}
          kueue: {managementState: Unmanaged, defaultLocalQueueName: team}
          aipipelines: {managementState: Managed, argoWorkflowsControllers: {managementState: Removed}}
      """

  @CONV-1 @CONV-2 @CONV-4 @id:dsc-versions-2
  Scenario: v1 shows the shared components under its own names, and not the newer ones
    When I create the v2 DataScienceCluster with spec:
      """
      components:
        aipipelines: {managementState: Managed}
        trainer: {managementState: Managed}
        trustyai: {eval: {lmeval: {permitOnline: allow}}}
      """
    Then the v1 DataScienceCluster already has spec:
      """
      components:
        datasciencepipelines: {managementState: Managed}
        trustyai: {eval: {lmeval: {permitOnline: allow}}}
        aipipelines: null
        trainer: null
      """

  @CONV-3 @id:dsc-versions-3
  Scenario: CodeFlare and ModelMesh are accepted through v1, without a warning, and not kept
    When I create the v1 DataScienceCluster with spec {components: {codeflare: {managementState: Managed}, modelmeshserving: {managementState: Managed}}}
    Then it gives no warning
    And field "spec.components.codeflare" of the v1 DataScienceCluster already equals {}
    And field "spec.components.modelmeshserving" of the v1 DataScienceCluster already equals {}

  @CONV-4 @id:dsc-versions-4
  Scenario: A DataScienceCluster created through v1 has the newer components Removed
    When I create the v1 DataScienceCluster with spec {}
    Then "trainer" and "mlflowoperator" are already Removed

  @CONV-5 @CONV-7 @CONV-9 @id:dsc-versions-5
  Scenario: v1 renames one condition, and copies the rest of the status
    Given a platform
    Then the v1 DataScienceCluster has condition "DataSciencePipelinesReady" False with reason "Removed"
    And field "status.conditions[AIPipelinesReady]" of the v1 DataScienceCluster equals null
    And the v1 DataScienceCluster has condition "TrainerReady" False with reason "Removed"
    And the v1 DataScienceCluster has status {phase: Ready, observedGeneration: 1, release: {name: $(product), version: $(release)}}

  @CONV-6 @CONV-8 @id:dsc-versions-6
  Scenario: v1 computes installedComponents from the states in the status
    Given a platform with "ray" Managed with components {kueue: {managementState: Unmanaged}}
    Then field "status.installedComponents" of the v1 DataScienceCluster equals:
      """
      {dashboard: false, workbenches: false, data-science-pipelines-operator: false, kserve: false, kueue: false, ray: true,
       trustyai: false, model-registry-operator: false, trainingoperator: false, feastoperator: false, llamastackoperator: false}
      """
    And field "status.installedComponents" of the v2 DataScienceCluster equals null

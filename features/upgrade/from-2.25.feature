@upgrade @needs:profile-migration @needs:reconciliation
Feature: An upgrade from 2.25

  @UPG-3 @UPG-4 @UPG-5 @UPG-6 @id:from-2-25-1
  Scenario: Accelerators and sizes become profiles, and a CodeFlare that is left holds Ray back
    Given release "2.25" is installed
    And I create the v1 DSCInitialization with spec {serviceMesh: {managementState: Removed}}
    And I create the v1 DataScienceCluster with spec:
      """
      components:
        codeflare: {managementState: Managed}
        datasciencepipelines: {managementState: Removed, argoWorkflowsControllers: {managementState: Removed}}
        ray: {managementState: Managed}
      """
    And the Namespace "$(applications)" exists
    And I create the OdhDashboardConfig "odh-dashboard-config" in "$(applications)" with spec:
      """
      notebookSizes:
      - {name: Tiny One, resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: "1", memory: 2Gi}}}
      - {name: Big, resources: {requests: {cpu: "4", memory: 8Gi}, limits: {cpu: "6", memory: 12Gi}}}
      """
    And I create the AcceleratorProfile "gpu" with spec:
      """
      {displayName: GPU, enabled: true, identifier: nvidia.com/gpu, tolerations: [{key: nvidia.com/gpu, operator: Exists}]}
      """
    And I create the Notebook "sized" with:
      """
      metadata: {annotations: {notebooks.opendatahub.io/last-size-selection: Tiny One}}
      spec: {template: {spec: {containers: [{name: sized, image: example.test/lab}]}}}
      """
    When the platform is upgraded
    Then the HardwareProfile "gpu-notebooks" has spec:
      """
      identifiers:
      - {identifier: nvidia.com/gpu, defaultCount: 1}
      - {identifier: cpu, minCount: 500m, maxCount: "6"}
      - {identifier: memory, minCount: 1Gi, maxCount: 12Gi}
      scheduling: {node: {tolerations: [{key: nvidia.com/gpu, operator: Exists}]}}
      """
    And the HardwareProfile "gpu-serving" has spec {identifiers: [{minCount: 1}, {minCount: "1"}, {minCount: 1Gi, maxCount: null}]}
    And the HardwareProfile "containersize-big-notebooks" in "$(applications)" has spec {identifiers: [{defaultCount: "4"}, {maxCount: 12Gi}]}
    And the Notebook "sized" has {metadata: {annotations: {opendatahub.io/hardware-profile-name: containersize-tiny-one-notebooks}}}
    And field "spec.components.aipipelines.argoWorkflowsControllers.managementState" of the DataScienceCluster equals "Removed"
    And the Ray has condition "ProvisioningSucceeded" False saying "CodeFlare component is present"

# These use no controller, so they also hold where only admission is modelled.
@admission @provisional
Feature: The platform from before v2

  @ADM-40 @needs:v1-only @id:v1-only-1
  Scenario: The service mesh and Serverless are kept, with their defaults
    When I create the v1 DSCInitialization with spec {serviceMesh: {managementState: Removed}}
    Then the v1 DSCInitialization has spec {serviceMesh: {managementState: Removed}}
    When I create the v1 DataScienceCluster with spec {components: {codeflare: {managementState: Managed}}}
    Then the v1 DataScienceCluster has spec {components: {codeflare: {managementState: Managed}, kserve: {serving: {name: knative-serving}}}}

  @ADM-1 @ADM-2 @ADM-3 @needs:v1-only @id:v1-only-2
  Scenario: There is one of each, and the DSCInitialization goes last
    Given I create the v1 DSCInitialization with spec {}
    And I create the v1 DataScienceCluster with spec {}
    When I try to create the v1 DSCInitialization "other" with spec {}
    Then it is refused with code 403 saying "Only one instance of DSCInitialization object is allowed"
    When I try to create the v1 DataScienceCluster "other" with spec {}
    Then it is refused with code 403 saying "Only one instance of DataScienceCluster object is allowed"
    When I try to delete the v1 DSCInitialization
    Then it is refused with code 403 saying "Cannot delete DSCInitialization object when DataScienceCluster object still exists"

  @ADM-41 @needs:kueue-managed @id:v1-only-3
  Scenario: Kueue may be Managed
    When I dry-run create the v1 DataScienceCluster with spec {components: {kueue: {managementState: Managed}}}
    Then it is admitted

  @ADM-42 @needs:dashboard-profiles @id:v1-only-4
  Scenario: An AcceleratorProfile is admitted if it fits its schema
    When I dry-run create the AcceleratorProfile "gpu" with spec {displayName: GPU, enabled: true, identifier: nvidia.com/gpu}
    Then it is admitted
    When I dry-run create the AcceleratorProfile "gpu" with spec {displayName: GPU, enabled: true}
    Then it is refused with code 422 saying "spec.identifier: Required value"

  @ADM-43 @needs:profile-replaces-scheduling @id:v1-only-5
  Scenario: A profile must exist, and replaces the workload's own tolerations
    When I dry-run launch the Notebook "lab" with profile "gpu"
    Then it is refused with code 400 saying "hardware profile 'gpu' not found"
    Given I create the v1alpha1 HardwareProfile "gpu" with spec {scheduling: {type: Node, node: {tolerations: [{key: gpu}]}}}
    When I create the Notebook "lab" with:
      """
      metadata: {annotations: {opendatahub.io/hardware-profile-name: gpu}}
      spec: {template: {spec: {containers: [{name: lab, image: example.test/lab}], tolerations: [{key: own}]}}}
      """
    Then the Notebook "lab" has spec {template: {spec: {tolerations: [{key: gpu}]}}}

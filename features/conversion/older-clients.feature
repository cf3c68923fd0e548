@conversion @needs:reconciliation
Feature: An older client leaves newer components alone

  @CONV-10 @CONV-11 @defect:BUG-1 @id:older-clients-1
  Scenario Outline: A v1 client <action> the DataScienceCluster while <component> is Managed
    Given I create the DataScienceCluster with spec {components: {<component>: {managementState: Managed}}}
    When a v1 client <action> the DataScienceCluster
    Then "<component>" is still Managed

    Examples:
      | action   | component      |
      | labels   | trainer        |
      | rewrites | trainer        |
      | rewrites | mlflowoperator |

    @needs:spark
    Examples:
      | action | component     |
      | labels | sparkoperator |

  @CONV-10 @id:older-clients-2
  Scenario: Reading through v1 changes nothing
    Given I create the DataScienceCluster with spec {components: {aipipelines: {managementState: Managed}, trainer: {managementState: Managed}}}
    When I read the v1 DataScienceCluster
    Then the response has spec {components: {datasciencepipelines: {managementState: Managed}}}
    And "trainer" is already Managed
    And the DataScienceCluster already has {metadata: {generation: 1}}

  @CONV-10 @id:older-clients-3
  Scenario: A v1 write keeps the components that v1 knows
    Given I create the DataScienceCluster with spec {components: {aipipelines: {managementState: Managed}, ray: {managementState: Managed}}}
    When a v1 client rewrites the DataScienceCluster
    Then it is admitted
    And "aipipelines" and "ray" are already Managed

  @ADM-22 @needs:v1-write-guard @id:older-clients-4
  Scenario: A v1 write is refused for as long as it would switch a component off
    Given I create the DataScienceCluster with spec {components: {trainer: {managementState: Managed}, mlflowoperator: {managementState: Managed}}}
    When I try to patch the v1 DataScienceCluster with {metadata: {labels: {team: a}}}
    Then it is refused with code 403 saying "v2-only components are currently Managed: [mlflowoperator, trainer]"
    When I patch the DataScienceCluster with spec {components: {trainer: {managementState: Removed}, mlflowoperator: {managementState: Removed}}}
    And I try to patch the v1 DataScienceCluster with {metadata: {labels: {team: a}}}
    Then it is admitted

  @CONV-10 @CONV-11 @defect:BUG-28 @needs:mlflow-settings @id:older-clients-5
  Scenario: A v1 write keeps the settings of a newer component that is switched off
    Given I create the DataScienceCluster with spec {components: {mlflowoperator: {managementState: Removed, gatewayName: ours}}}
    When I try to patch the v1 DataScienceCluster with {metadata: {labels: {team: a}}}
    Then the v2 DataScienceCluster already has spec {components: {mlflowoperator: {gatewayName: ours}}}

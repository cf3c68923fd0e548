@conversion @needs:reconciliation
Feature: An older client leaves newer components alone

  @CONV-10 @CONV-11 @defect:BUG-1 @id:older-clients-1
  Scenario Outline: A v1 client <action> the DataScienceCluster while <component> is Managed
    Given I create the DataScienceCluster with spec {components: {<component>: {managementState: Managed}}}
    When a v1 client <action> the DataScienceCluster
    Then "<component>" is still Managed

    Examples:
      | action   | component      |
      | labels   | sparkoperator  |
      | rewrites | trainer        |
      | rewrites | mlflowoperator |

  @CONV-10 @id:older-clients-2
  Scenario: Reading through v1 changes nothing
    Given I create the DataScienceCluster with spec {components: {aipipelines: {managementState: Managed}, sparkoperator: {managementState: Managed}}}
    When I read the v1 DataScienceCluster
    Then the response has spec {components: {datasciencepipelines: {managementState: Managed}}}
    And "sparkoperator" is already Managed
    And the DataScienceCluster already has {metadata: {generation: 1}}

  @CONV-10 @id:older-clients-3
  Scenario: A v1 write keeps the components that v1 knows
    Given I create the DataScienceCluster with spec {components: {aipipelines: {managementState: Managed}, ray: {managementState: Managed}}}
    When a v1 client rewrites the DataScienceCluster
    Then it is admitted
    And "aipipelines" and "ray" are already Managed

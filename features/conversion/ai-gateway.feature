@conversion @needs:reconciliation @needs:maas-under-aigateway
Feature: Models as a service have moved from KServe to the AI gateway

  @CONV-15 @id:ai-gateway-versions-1
  Scenario: v1 shows the AI gateway's models as a service under KServe
    When I create the v2 DataScienceCluster with spec {components: {aigateway: {managementState: Managed, modelsAsAService: {managementState: Managed}}}}
    Then the v1 DataScienceCluster already has spec {components: {kserve: {modelsAsService: {managementState: Managed}}, aigateway: null}}

  @CONV-15 @id:ai-gateway-versions-2
  Scenario: A v1 write that keeps models as a service switches the AI gateway on
    When I create the v1 DataScienceCluster with spec {components: {kserve: {modelsAsService: {managementState: Managed}}}}
    Then the v2 DataScienceCluster already has spec {components: {aigateway: {managementState: Managed, modelsAsAService: {managementState: Managed}}}}

  @CONV-15 @id:ai-gateway-versions-3
  Scenario: What v1 cannot show of the AI gateway outlasts a v1 write
    Given I create the v2 DataScienceCluster with spec {components: {aigateway: {managementState: Removed, batchGateway: {managementState: Managed}}}}
    When a v1 client rewrites the DataScienceCluster
    Then it is admitted
    And the v2 DataScienceCluster already has spec {components: {aigateway: {batchGateway: {managementState: Managed}}}}

  @ADM-23 @id:ai-gateway-versions-4
  Scenario Outline: The old place gives a warning, through <version>
    When I dry-run create the <version> DataScienceCluster with spec {components: {kserve: {modelsAsService: {managementState: Managed}}}}
    Then it warns "spec.components.kserve.modelsAsService is deprecated"

    Examples:
      | version |
      | v1      |
      | v2      |

  @ADM-23 @schema @id:ai-gateway-versions-5
  Scenario: The old place cannot be switched on later
    Given I create the DataScienceCluster with spec {components: {kserve: {managementState: Removed}}}
    When I try to patch the DataScienceCluster with spec {components: {kserve: {modelsAsService: {managementState: Managed}}}}
    Then it is refused with code 422 saying "modelsAsService is deprecated; cannot re-enable once Removed"

  @ADM-23 @defect:BUG-26 @provisional @id:ai-gateway-versions-6
  Scenario: The old place stays off when KServe is left out for a while
    Given I create the DataScienceCluster with spec {components: {kserve: {managementState: Removed}}}
    And the target settles
    When I try to patch the DataScienceCluster with spec {components: {kserve: null}}
    And I try to patch the DataScienceCluster with spec {components: {kserve: {modelsAsService: {managementState: Managed}}}}
    Then it is refused with code 422 saying "modelsAsService is deprecated; cannot re-enable once Removed"

  @CONV-10 @CONV-11 @defect:BUG-27 @id:ai-gateway-versions-7
  Scenario Outline: A v1 client that adds a label leaves models as a service <old> under KServe and <new> under the AI gateway
    Given I create the v2 DataScienceCluster with:
      """
      spec:
        components:
          kserve: {modelsAsService: {managementState: <old>}}
          aigateway: {managementState: Removed, modelsAsAService: {managementState: <new>}}
      """
    When I try to patch the v1 DataScienceCluster with {metadata: {labels: {team: a}}}
    Then the v2 DataScienceCluster already has:
      """
      spec:
        components:
          kserve: {modelsAsService: {managementState: <old>}}
          aigateway: {managementState: Removed, modelsAsAService: {managementState: <new>}}
      """

    Examples:
      | old     | new     |
      | Removed | Managed |
      | Managed | Removed |

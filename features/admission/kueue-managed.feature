@admission @needs:reconciliation
Feature: The platform no longer manages Kueue itself

  @ADM-4 @id:kueue-managed-1
  Scenario: v1 refuses Kueue Managed on creation, before it looks for a second DataScienceCluster
    Given I create the DataScienceCluster with spec {}
    When I try to create the v1 DataScienceCluster "other" with spec {components: {kueue: {managementState: Managed}}}
    Then it is refused with code 403 saying "Managed is no longer supported as a managementState"

  @ADM-4 @id:kueue-managed-2
  Scenario: v1 refuses Kueue Managed on update
    Given I create the DataScienceCluster with spec {}
    When I try to patch the v1 DataScienceCluster with spec {components: {kueue: {managementState: Managed}}}
    Then it is refused with code 403 saying "Managed is no longer supported as a managementState"

  @ADM-5 @defect:BUG-2 @id:kueue-managed-3
  Scenario: v2 refuses Kueue Managed on creation
    When I dry-run create the v2 DataScienceCluster with spec {components: {kueue: {managementState: Managed}}}
    Then it is refused saying "Managed"

  @ADM-5 @defect:BUG-2 @id:kueue-managed-4
  Scenario: v2 refuses Kueue Managed on update
    Given I create the DataScienceCluster with spec {}
    When I try to patch the v2 DataScienceCluster with spec {components: {kueue: {managementState: Managed}}}
    Then it is refused saying "Managed"

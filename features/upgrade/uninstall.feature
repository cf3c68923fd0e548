@upgrade @needs:reconciliation
Feature: Uninstalling the platform

  @UPG-7 @id:uninstall-1
  Scenario: The platform and the namespaces that it generated go, and then the operator
    Given I create the Namespace "team-a"
    And a ready platform with components {workbenches: {managementState: Managed, workbenchNamespace: $(unique)}}
    And the Namespace "$(unique)" exists
    When the platform is uninstalled
    Then the DataScienceCluster is absent
    And the DSCInitialization is absent
    And the Namespace "$(unique)" is absent
    And the Namespace "team-a" already has status {phase: Active}
    And the Subscription in "$(home)" is already absent

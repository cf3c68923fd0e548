@admission @needs:reconciliation
Feature: Namespaces cannot move once they are in use

  @ADM-8 @ADM-9 @id:immutable-fields-1
  Scenario Outline: A DSCInitialization's namespaces are fixed, through <version>
    Given a DSCInitialization
    When I try to patch the <version> DSCInitialization with spec {applicationsNamespace: elsewhere}
    Then it is refused with code 422 saying "ApplicationsNamespace is immutable"
    When I try to patch the <version> DSCInitialization with spec {monitoring: {namespace: elsewhere}}
    Then it is refused with code 422 saying "MonitoringNamespace is immutable"

    Examples:
      | version |
      | v1      |
      | v2      |

  @defect:BUG-24 @provisional @id:immutable-fields-2
  Scenario: The monitoring namespace stays fixed when monitoring is left out for a while
    Given a DSCInitialization with {monitoring: {managementState: Removed, namespace: first}}
    When I try to patch the DSCInitialization with spec {monitoring: null}
    And I try to patch the DSCInitialization with spec {monitoring: {managementState: Removed, namespace: second}}
    Then it is refused with code 422 saying "MonitoringNamespace is immutable"

  @ADM-15 @schema @id:immutable-fields-3
  Scenario: The workbench namespace is fixed in any state
    Given I create the DataScienceCluster with spec {components: {workbenches: {managementState: Removed, workbenchNamespace: first}}}
    When I try to patch the DataScienceCluster with spec {components: {workbenches: {workbenchNamespace: second}}}
    Then it is refused with code 422 saying "WorkbenchNamespace is immutable"

  @ADM-15 @BUG-15 @provisional @needs:defaulter-fills-stanzas @id:immutable-fields-4
  Scenario: The workbench namespace is fixed before anyone has chosen it
    Given I create the DataScienceCluster with spec {}
    When I try to patch the DataScienceCluster with spec {components: {workbenches: {managementState: Managed, workbenchNamespace: ours}}}
    Then it is refused with code 422 saying "WorkbenchNamespace is immutable"

  @ADM-16 @schema @id:immutable-fields-5
  Scenario: The registries namespace moves only while the model registry is not Managed on both sides
    Given I create the DataScienceCluster with spec {components: {modelregistry: {managementState: Managed}}}
    When I try to patch the DataScienceCluster with spec {components: {modelregistry: {registriesNamespace: first}}}
    Then it is refused with code 422 saying "RegistriesNamespace is immutable when model registry is Managed"
    When I patch the DataScienceCluster with spec {components: {modelregistry: {managementState: Removed, registriesNamespace: first}}}
    And I patch the DataScienceCluster with spec {components: {modelregistry: {managementState: Managed, registriesNamespace: second}}}
    Then field "spec.components.modelregistry.registriesNamespace" of the response equals second

  @ADM-8 @schema @id:immutable-fields-6
  Scenario: A namespace field must be a DNS label
    When I dry-run create the DSCInitialization with spec {applicationsNamespace: Not_A_Label}
    Then it is refused with code 422 saying "spec.applicationsNamespace"

@admission @needs:reconciliation
Feature: There is one platform per cluster

  @ADM-1 @id:singletons-1
  Scenario Outline: A second DSCInitialization is refused through <version>, even with the same name
    Given a DSCInitialization
    When I try to create the <version> DSCInitialization "other" with spec {}
    Then it is refused with code 403 saying "Only one instance of DSCInitialization object is allowed"
    When I try to create the <version> DSCInitialization with spec {}
    Then it is refused with code 403 saying "dscinitialization-<version>-validator"

    Examples:
      | version |
      | v1      |
      | v2      |

  @ADM-3 @id:singletons-2
  Scenario Outline: A second DataScienceCluster is refused through <version>
    Given I create the DataScienceCluster with spec {}
    When I try to create the <version> DataScienceCluster "other" with spec {}
    Then it is refused with code 403 saying "Only one instance of DataScienceCluster object is allowed"

    Examples:
      | version |
      | v1      |
      | v2      |

  @ADM-2 @id:singletons-3
  Scenario Outline: The DSCInitialization cannot be deleted through <version> while a DataScienceCluster exists
    Given a platform
    When I try to delete the <version> DSCInitialization
    Then it is refused with code 403 saying "Cannot delete DSCInitialization <version> object when DataScienceCluster object still exists"
    When I delete the DataScienceCluster
    And I delete the <version> DSCInitialization
    Then the DSCInitialization is absent

    Examples:
      | version |
      | v1      |
      | v2      |

  @ADM-2 @id:singletons-4
  Scenario: A DataScienceCluster that is being deleted still guards the DSCInitialization
    Given a DSCInitialization
    And I create the DataScienceCluster with {metadata: {finalizers: [example.test/hold]}, spec: {}}
    When I delete the DataScienceCluster
    And I try to delete the DSCInitialization
    Then it is refused with code 403
    And I patch the DataScienceCluster with {metadata: {finalizers: null}}

  @ADM-5 @schema @id:singletons-5
  Scenario: Names are free, and a DataScienceCluster needs no DSCInitialization to be admitted
    When I dry-run create the DataScienceCluster "any-name" with spec {}
    Then it is admitted
    When I dry-run create the DSCInitialization "any-name" with spec {}
    Then it is admitted

  @ADM-17 @schema @id:singletons-6
  Scenario Outline: A <kind> has a fixed name
    When I dry-run create the <kind> "other" with spec {}
    Then it is refused with code 422 saying "<kind> name must be <name>"

    Examples:
      | kind          | name                    |
      | Ray           | default-ray             |
      | FeastOperator | 'default-feastoperator' |
      | Monitoring    | default-monitoring      |
      | GatewayConfig | default-gateway         |

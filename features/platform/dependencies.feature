@platform @components @needs:reconciliation
Feature: Another operator's trouble shows on the component that needs it

  @COMP-8 @lacks:preconditions @id:dependencies-1
  Scenario: A degraded JobSet operator keeps the trainer from being ready
    Given the "jobset" operator is installed
    And a ready platform with "trainer" Managed
    When I patch the JobSetOperator "cluster" with status {conditions: [{type: Degraded, status: "True", reason: Broken, message: no webhook}]}
    Then the Trainer has condition "DependenciesAvailable" False with reason "DependencyDegraded" saying "Dependencies degraded: JobSetOperator cluster: Degraded=True (Broken): no webhook"
    And the DataScienceCluster has condition "TrainerReady" False with reason "DependencyDegraded"

  @COMP-8 @module:kserve @id:dependencies-2
  Scenario: A degraded LeaderWorkerSet operator is only a note on KServe
    Given the "leader-worker-set" operator is installed
    And I create the LeaderWorkerSetOperator "cluster" with spec {}
    And I patch the LeaderWorkerSetOperator "cluster" with status {conditions: [{type: Available, status: "False", reason: Down, message: no pods}]}
    And a ready platform with "kserve" Managed
    Then the Kserve has condition "DependenciesAvailable" False with reason "DependencyDegraded"
    And field "status.conditions[DependenciesAvailable].severity" of the Kserve equals Info

  @COMP-8 @kueue @lacks:preconditions @id:dependencies-3
  Scenario: Kueue without cert-manager is not ready
    Given the "kueue" operator is installed
    And a ready platform with "kueue" Unmanaged
    When I patch the Kueue.kueue.openshift.io "cluster" with status {conditions: [{type: CertManagerAvailable, status: "False", reason: Missing, message: none}]}
    Then the DataScienceCluster has condition "KueueReady" False with reason "DependencyDegraded"

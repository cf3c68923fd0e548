@olm @simulator
Feature: A Subscription installs a prerequisite operator

  Background:
    Given the "leader-worker-set" operator is not installed

  @OLM-22 @id:install-1
  Scenario: An unknown package does not resolve
    When I create the Subscription "sub" with spec {name: $(unique), source: redhat-operators, sourceNamespace: openshift-marketplace}
    Then the Subscription "sub" has condition "ResolutionFailed" True with reason "ConstraintsNotSatisfiable" saying "no operators found in package $(unique) in the catalog referenced by subscription sub"
    And the InstallPlan is already absent

  @OLM-20 @id:install-2
  Scenario: A plan waits for an OperatorGroup
    When I create the Subscription "sub" with spec {name: leader-worker-set, source: redhat-operators, sourceNamespace: openshift-marketplace}
    Then the Subscription "sub" has condition "InstallPlanPending" True with reason "Installing" saying "no operator group found that is managing this namespace"
    And the ClusterServiceVersion "leader-worker-set.v1.0.0" is already absent
    When I create the OperatorGroup "group" with spec {targetNamespaces: [$(namespace)]}
    Then the ClusterServiceVersion "leader-worker-set.v1.0.0" has status {phase: Succeeded}

  @OLM-19 @OLM-20 @id:install-3
  Scenario: A manual plan waits for approval, and installs the channel's version
    Given I create the OperatorGroup "group" with spec {targetNamespaces: [$(namespace)]}
    When I create the Subscription "sub" with spec:
      """
      {name: leader-worker-set, channel: stable-v1.3, installPlanApproval: Manual, source: mirror, sourceNamespace: openshift-marketplace}
      """
    Then the Subscription "sub" has condition "InstallPlanPending" True with reason "RequiresApproval"
    And the Subscription "sub" already has status {state: UpgradePending, currentCSV: leader-worker-set.v1.3.0, installedCSV: null}
    And I remember field "status.installPlanRef.name" of the Subscription "sub" as "plan"
    And the InstallPlan "$(plan)" already has {spec: {approval: Manual, approved: false}, status: {phase: RequiresApproval}}
    And the ClusterServiceVersion "leader-worker-set.v1.3.0" is still absent
    When I patch the InstallPlan "$(plan)" with spec {approved: true}
    Then the InstallPlan "$(plan)" has status {phase: Complete}
    And the ClusterServiceVersion "leader-worker-set.v1.3.0" has {spec: {version: 1.3.0}, status: {phase: Succeeded}}

  Rule: Once it is installed

    Background:
      Given I create the OperatorGroup "group" with spec {targetNamespaces: [$(namespace)]}
      And I create the Subscription "sub" with spec {name: leader-worker-set, source: redhat-operators, sourceNamespace: openshift-marketplace}
      And the ClusterServiceVersion "leader-worker-set.v1.0.0" has status {phase: Succeeded, reason: InstallSucceeded}

    @OLM-19 @OLM-21 @id:install-4
    Scenario: The Operator lists all that was installed
      Then the Subscription "sub" has status {state: AtLatestKnown, installedCSV: leader-worker-set.v1.0.0}
      And field "status.components.refs" of the Operator "leader-worker-set.$(namespace)" includes {kind: Subscription, name: sub}
      And field "status.components.refs" of the Operator "leader-worker-set.$(namespace)" includes {kind: InstallPlan}
      And field "status.components.refs" of the Operator "leader-worker-set.$(namespace)" includes {kind: ClusterServiceVersion}
      And field "status.components.refs" of the Operator "leader-worker-set.$(namespace)" includes {kind: OperatorCondition, name: leader-worker-set.v1.0.0}
      And field "status.components.refs" of the Operator "leader-worker-set.$(namespace)" includes {kind: Deployment, name: openshift-lws-operator}
      And field "status.components.refs" of the Operator "leader-worker-set.$(namespace)" includes {name: leaderworkersetoperators.operator.openshift.io}

    @OLM-21 @id:install-5
    Scenario: Deleting the ClusterServiceVersion uninstalls it, and leaves its CRDs
      When I delete the ClusterServiceVersion "leader-worker-set.v1.0.0"
      Then the OperatorCondition "leader-worker-set.v1.0.0" is absent
      And the Deployment "openshift-lws-operator" is absent
      And the Subscription "sub" has status {state: UpgradePending}
      And the ClusterServiceVersion "leader-worker-set.v1.0.0" is still absent
      And the CustomResourceDefinition "leaderworkersetoperators.operator.openshift.io" already exists

    @OLM-22 @id:install-6
    Scenario: Deleting the Subscription leaves the operator, which is then in the way of a new one
      When I delete the Subscription "sub"
      And I create the Subscription "again" with spec {name: leader-worker-set, source: redhat-operators, sourceNamespace: openshift-marketplace}
      Then the Subscription "again" has condition "ResolutionFailed" True saying "leader-worker-set.v1.0.0 exists and is not referenced by a subscription"
      When I delete the ClusterServiceVersion "leader-worker-set.v1.0.0"
      Then the Subscription "again" has status {state: AtLatestKnown, conditions: [{type: CatalogSourcesUnhealthy, status: "False"}]}

    @OLM-23 @id:install-7
    Scenario: It reports on its configuration
      When I create the LeaderWorkerSetOperator "cluster" with spec {}
      Then the LeaderWorkerSetOperator "cluster" has condition "Available" True

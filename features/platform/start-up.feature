@platform @needs:reconciliation
Feature: The operator reads its surroundings

  @BOOT-1 @BOOT-4 @simulator @id:start-up-1
  Scenario: The cluster has the version and the APIs that the operator cannot start without
    Then field "status.history[0].version" of the ClusterVersion "version" matches '^\d+\.\d+\.\d+'
    And the CustomResourceDefinition "httproutes.gateway.networking.k8s.io" exists
    And the CustomResourceDefinition "operatorconditions.operators.coreos.com" exists

  @BOOT-2 @DSCI-7 @DSC-12 @id:start-up-2
  Scenario: The release comes from the ClusterServiceVersion
    Given a platform
    Then the DSCInitialization has status {release: {name: $(product), version: $(release)}}
    And the DataScienceCluster has status {release: {name: $(product), version: $(release)}}

  @BOOT-3 @needs:gateway-domain @id:start-up-3
  Scenario: The applications domain wins over the cluster's
    Given I patch the Ingress "cluster" with spec {appsDomain: apps.example.test}
    And a DSCInitialization
    Then the GatewayConfig has status {domain: rh-ai.apps.example.test}

  @BOOT-5 @needs:jobset-object @lacks:preconditions @id:start-up-4
  Scenario: An operator is installed if any namespace has an OperatorCondition named after it
    Given the "jobset" operator is not installed
    And I create the OperatorCondition "jobset-operator-extras.v1.0.0" with spec {}
    And a platform with "trainer" Managed
    Then the Trainer has condition "Ready" False saying "JobSet operator not installed"
    When I create the OperatorCondition "jobset-operator.v9.9.9" with spec {}
    Then the Trainer has condition "Ready" False saying "JobSetOperator CR with name 'cluster' not found"

  @BOOT-6 @lacks:served-crd-versions @id:start-up-5
  Scenario: A CRD counts only if the wanted version has been stored
    Given the "jobset" operator is installed
    And the "JobSet" API is not served
    And I create the CustomResourceDefinition "jobsets.jobset.x-k8s.io" with spec:
      """
      group: jobset.x-k8s.io
      scope: Namespaced
      names: {kind: JobSet, plural: jobsets}
      versions:
      - {name: v1alpha2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
      - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
      """
    And a platform with "trainer" Managed
    Then the Trainer has condition "Ready" False saying "JobSet CRD does not exist"

  @BOOT-7 @DSCI-2 @id:start-up-6
  Scenario: A namespace that is labelled before the operator starts can hold the applications
    Given I create the Namespace "team-apps" with {metadata: {labels: {opendatahub.io/application-namespace: "true"}}}
    And the target restarts
    And a DSCInitialization with {applicationsNamespace: team-apps}
    And a ready platform with "ray" Managed
    Then the Deployment labelled "platform.opendatahub.io/part-of=ray" in "team-apps" exists
    And the Namespace "team-apps" has {metadata: {labels: {pod-security.kubernetes.io/enforce: baseline, opendatahub.io/generated-namespace: null}}}

  @BOOT-7 @defect:BUG-9 @provisional @id:start-up-7
  Scenario: Monitoring works in a namespace of the user's choice
    Given a DSCInitialization with {monitoring: {managementState: Managed, namespace: team-metrics}}
    Then the Monitoring has condition "ProvisioningSucceeded" True
    And the Monitoring has condition "Ready" True

  @BOOT-7 @defect:BUG-9 @provisional @id:start-up-8
  Scenario: Components work in an unlabelled namespace of the user's choice
    When I create the DSCInitialization with spec {applicationsNamespace: team-plain}
    # In the product the defect shows here already.
    Then the DSCInitialization has condition "Available" True
    Given a platform with "ray" Managed
    Then the Ray has condition "ProvisioningSucceeded" True

  @BOOT-8 @id:start-up-9
  Scenario: As shipped, the operator creates no platform by itself
    When the target restarts
    Then the DSCInitialization is still absent
    And the DataScienceCluster is already absent
    # An operator that has stopped working would create none either.
    When I create the DSCInitialization with spec {}
    Then the DSCInitialization has status {phase: Ready}

@platform @needs:reconciliation
Feature: A DSCInitialization prepares the cluster

  @DSCI-6 @DSCI-7 @lacks:monitoring-readiness @id:initialization-1
  Scenario: It goes from Progressing to Ready, with five conditions that agree
    Given I record field "status.phase" of the DSCInitialization
    And a DSCInitialization
    Then the recorded values begin with [Progressing, Ready]
    And the DSCInitialization has status:
      """
      observedGeneration: null
      relatedObjects: null
      conditions:
      - {type: ReconcileComplete, status: "True", reason: ReconcileCompleted, message: Reconcile completed successfully}
      - {type: Available, status: "True", reason: ReconcileCompleted}
      - {type: Progressing, status: "False", reason: ReconcileCompleted}
      - {type: Degraded, status: "False", reason: ReconcileCompleted}
      - {type: Upgradeable, status: "True", reason: ReconcileCompleted}
      """

  @DSCI-1 @id:initialization-2
  Scenario: It gets a finalizer, in a write that also pins the monitoring namespace
    Given a DSCInitialization
    Then the DSCInitialization has {metadata: {finalizers: [dscinitialization.opendatahub.io/finalizer]}, spec: {monitoring: {namespace: $(monitoring)}}}

  @DSCI-2 @id:initialization-3
  Scenario: The applications namespace is labelled, and has no owner
    Given a DSCInitialization
    Then the Namespace "$(applications)" has:
      """
      metadata:
        ownerReferences: null
        labels: {pod-security.kubernetes.io/enforce: baseline, opendatahub.io/generated-namespace: "true"}
      """

  @DSCI-2 @DSCI-5 @DSCI-6 @DSCI-7 @id:initialization-4
  Scenario: It fails, and goes no further, if another namespace is labelled as the applications'
    Given I create the Namespace "team-a" with {metadata: {labels: {opendatahub.io/application-namespace: "true"}}}
    When I create the DSCInitialization with spec {}
    Then the DSCInitialization has status {phase: Error}
    And the DSCInitialization has condition "Available" False with reason "ReconcileFailed" saying "DSCI must used the same namespace"
    And the DSCInitialization gets a Warning event "DSCInitializationReconcileError"
    And the GatewayConfig is already absent
    When I patch the Namespace "team-a" with {metadata: {labels: {opendatahub.io/application-namespace: null}}}
    Then the DSCInitialization has status {phase: Ready}

  @DSCI-2 @id:initialization-5
  Scenario: It fails if two namespaces are labelled as the applications'
    Given I create the Namespace "team-a" with {metadata: {labels: {opendatahub.io/application-namespace: "true"}}}
    And I create the Namespace "team-b" with {metadata: {labels: {opendatahub.io/application-namespace: "true"}}}
    When I create the DSCInitialization with spec {}
    Then the DSCInitialization has condition "Progressing" True with reason "ReconcileFailed" saying "only support max. one namespace"

  @DSCI-3 @lacks:unscraped-monitoring-namespace @id:initialization-6
  Scenario: A separate monitoring namespace is made, and stays
    Given a DSCInitialization with {monitoring: {managementState: Managed, namespace: $(unique)}}
    When I patch the DSCInitialization with spec {monitoring: {managementState: Removed}}
    Then the Monitoring is absent
    And the Namespace "$(unique)" already has:
      """
      metadata:
        labels: {pod-security.kubernetes.io/enforce: baseline, opendatahub.io/generated-namespace: "true", openshift.io/cluster-monitoring: "true"}
      """

  @DSCI-3 @needs:unscraped-monitoring-namespace @id:initialization-14
  Scenario: A separate monitoring namespace is made, and left out of the cluster's monitoring
    Given a DSCInitialization with {monitoring: {managementState: Managed, namespace: $(unique)}}
    When I patch the DSCInitialization with spec {monitoring: {managementState: Removed}}
    Then the Monitoring is absent
    And the Namespace "$(unique)" already has:
      """
      metadata:
        labels: {pod-security.kubernetes.io/enforce: baseline, opendatahub.io/generated-namespace: "true", openshift.io/cluster-monitoring: null}
      """

  @DSCI-3 @BUG-8 @provisional @id:initialization-7
  Scenario: A namespace that already existed is marked as generated all the same
    Given I create the Namespace "team-a"
    And a DSCInitialization with {monitoring: {managementState: Managed, namespace: team-a}}
    Then the Namespace "team-a" has {metadata: {labels: {opendatahub.io/generated-namespace: "true"}}}

  @DSCI-4 @flavour:odh @needs:observability-ingress @id:initialization-8
  Scenario: A network policy admits six groups of namespaces, and comes back if it is deleted
    Given a DSCInitialization
    When I delete the NetworkPolicy "$(applications)" in "$(applications)"
    Then the NetworkPolicy "$(applications)" in "$(applications)" has:
      """
      metadata: {ownerReferences: [{kind: DSCInitialization, controller: true}]}
      spec:
        policyTypes: [Ingress]
        ingress:
        - from: [namespaceSelector: {matchLabels: {opendatahub.io/generated-namespace: "true"}}]
        - from: [namespaceSelector: {matchLabels: {opendatahub.io/application-namespace: "true"}}]
        - from: [namespaceSelector: {matchLabels: {network.openshift.io/policy-group: ingress}}]
        - from: [namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: openshift-host-network}}]
        - from: [namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: openshift-monitoring}}]
        - from: [namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: openshift-cluster-observability-operator}}]
      """

  @DSCI-4 @flavour:odh @lacks:observability-ingress @id:initialization-12
  Scenario: A network policy ends with the cluster's monitoring, and comes back if it is deleted
    Given a DSCInitialization
    When I delete the NetworkPolicy "$(applications)" in "$(applications)"
    Then the NetworkPolicy "$(applications)" in "$(applications)" has:
      """
      spec:
        ingress: [{}, {}, {}, {}, from: [namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: openshift-monitoring}}]]
      """

  @DSCI-4 @flavour:rhoai @needs:product-network-policies @id:initialization-13
  Scenario: The product opens eight ports of its applications, and has a policy for its operator
    Given a DSCInitialization
    When I delete the NetworkPolicy "$(applications)" in "$(applications)"
    Then the NetworkPolicy "$(applications)" in "$(applications)" has:
      """
      metadata: {ownerReferences: [{kind: DSCInitialization, controller: true}]}
      spec:
        ingress:
        - from: null
          ports: [port: 8443, port: 8080, port: 8081, port: 5432, port: 8082, port: 8099, port: 8181, port: 9443]
      """
    And the NetworkPolicy "$(home)" in "$(home)" has spec {podSelector: {matchLabels: {control-plane: controller-manager}}}

  @DSCI-8 @id:initialization-9
  Scenario: Drift in a namespace's labels is repaired at the next change of the DSCInitialization
    Given a DSCInitialization
    When I patch the Namespace "$(applications)" with {metadata: {labels: {pod-security.kubernetes.io/enforce: privileged}}}
    And a v2 client labels the DSCInitialization
    Then the Namespace "$(applications)" has {metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}

  @DSCI-1 @DSCI-9 @id:initialization-10
  Scenario: Deleting it removes what it owns, and leaves namespaces, Auth and CA bundles
    Given a DSCInitialization with {monitoring: {managementState: Managed}, trustedCABundle: {managementState: Managed}}
    And the ConfigMap "odh-trusted-ca-bundle" exists
    When I delete the DSCInitialization
    Then the DSCInitialization is absent
    And the Monitoring is absent
    And the GatewayConfig is absent
    And the HardwareProfile "default-profile" in "$(applications)" is absent
    And the NetworkPolicy "$(applications)" in "$(applications)" is absent
    But the Auth already exists
    And the ConfigMap "odh-trusted-ca-bundle" already exists
    And the Namespace "$(applications)" already has status {phase: Active}

  @DSCI-5 @defect:BUG-14 @provisional @id:initialization-11
  Scenario: A DSCInitialization may be named backup
    Given I create the DSCInitialization "backup" with spec {}
    And the DSCInitialization "backup" has status {}
    Then the DSCInitialization "backup" has status {phase: Ready}

@olm
Feature: Subscriptions and ClusterServiceVersions spread an Operator's label

  @OLM-1 @OLM-2 @OLM-12 @id:adoption-1
  Scenario: A Subscription's Operator is named after its package and namespace
    When I create the Subscription "any-name" with spec {name: $(unique), source: catalog, sourceNamespace: default}
    Then the Subscription "any-name" has {metadata: {labels: {operators.coreos.com/$(unique).$(namespace): ""}}}
    And the Operator "$(unique).$(namespace)" has status {components: {refs: [{kind: Subscription, name: any-name}]}}

  @OLM-2 @OLM-3 @id:adoption-2
  Scenario: A long name is cut to 63 bytes, and then to its last letter or digit
    When I create the Subscription "long" with spec {name: $(unique)-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, source: catalog, sourceNamespace: default}
    Then the Operator "$(unique)-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa" has status {components: {refs: [{name: long}]}}

  @OLM-12 @OLM-13 @id:adoption-3
  Scenario: Only the current InstallPlan belongs to the Operator
    Given I create the InstallPlan "first" with spec {approval: Manual, approved: false, clusterServiceVersionNames: []}
    And I create the InstallPlan "second" with spec {approval: Manual, approved: false, clusterServiceVersionNames: []}
    And I create the Subscription "sub" with spec {name: $(unique), source: catalog, sourceNamespace: default}
    When I patch the Subscription "sub" with status {lastUpdated: "2026-01-01T00:00:00Z", installPlanRef: {namespace: $(namespace), name: first}}
    Then the "name" values of field "status.components.refs" of the Operator "$(unique).$(namespace)" are [first, sub]
    When I patch the Subscription "sub" with status {installPlanRef: {name: second}}
    Then the "name" values of field "status.components.refs" of the Operator "$(unique).$(namespace)" are [second, sub]

  @OLM-14 @BOOT-2 @id:adoption-4
  Scenario: The platform's own Operator lists its CRDs
    Then field "status.components.refs" of the Operator "$(operator)" includes {kind: CustomResourceDefinition, name: datascienceclusters.datasciencecluster.opendatahub.io}
    And field "status.components.refs" of the Operator "$(operator)" includes {kind: ClusterServiceVersion}

  Rule: With a ClusterServiceVersion

    Background:
      Given I create the ClusterServiceVersion "app.v1" with spec:
        """
        displayName: App
        install: {strategy: deployment, spec: {deployments: []}}
        customresourcedefinitions:
          owned: [{name: consolelinks.console.openshift.io, kind: ConsoleLink, version: v1}]
          required: [{name: templates.template.openshift.io, kind: Template, version: v1}]
        """
      And I create the Subscription "sub" with spec {name: $(unique), source: catalog, sourceNamespace: default}

    @OLM-10 @OLM-12 @id:adoption-5
    Scenario: The installed one is adopted, and its phase is its one condition
      When I patch the Subscription "sub" with status {lastUpdated: "2026-01-01T00:00:00Z", currentCSV: app.v1}
      Then the ClusterServiceVersion "app.v1" still has {metadata: {labels: null}}
      When I patch the Subscription "sub" with status {installedCSV: app.v1}
      And I patch the ClusterServiceVersion "app.v1" with status {phase: Failed, reason: NoOperatorGroup, conditions: [{phase: Pending}]}
      Then the Operator "$(unique).$(namespace)" exists
      And field "status.components.refs[app.v1].conditions" of the Operator "$(unique).$(namespace)" includes {type: Failed, status: "True", reason: NoOperatorGroup}

    @OLM-14 @OLM-15 @id:adoption-6
    Scenario: What it owns is adopted, and again if the label is taken off
      Given I patch the Subscription "sub" with status {lastUpdated: "2026-01-01T00:00:00Z", installedCSV: app.v1}
      And I remember field "metadata.uid" of the ClusterServiceVersion "app.v1" as "csv"
      When I create the Secret "owned" with:
        """
        metadata: {ownerReferences: [{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: app.v1, uid: $(csv)}]}
        """
      And I create the ClusterRole "$(unique)" with:
        """
        metadata: {labels: {olm.managed: "true", olm.owner: app.v1, olm.owner.namespace: $(namespace), olm.owner.kind: ClusterServiceVersion}}
        """
      Then the ClusterRole "$(unique)" has {metadata: {labels: {operators.coreos.com/$(unique).$(namespace): ""}}}
      And the Secret "owned" has {metadata: {labels: {operators.coreos.com/$(unique).$(namespace): ""}}}
      When I patch the Secret "owned" with {metadata: {labels: null}}
      Then the Secret "owned" has {metadata: {labels: {operators.coreos.com/$(unique).$(namespace): ""}}}

    @OLM-14 @OLM-18 @id:adoption-7
    Scenario: An owned CRD is adopted and a required one is not, and the label outlives the installation
      Given I patch the CustomResourceDefinition "consolelinks.console.openshift.io" with {metadata: {labels: {olm.managed: "true"}}}
      And I patch the CustomResourceDefinition "templates.template.openshift.io" with {metadata: {labels: {olm.managed: "true"}}}
      When I patch the Subscription "sub" with status {lastUpdated: "2026-01-01T00:00:00Z", installedCSV: app.v1}
      Then field "status.components.refs" of the Operator "$(unique).$(namespace)" includes {name: consolelinks.console.openshift.io}
      When I delete the Subscription "sub"
      And I delete the ClusterServiceVersion "app.v1"
      Then the "name" values of field "status.components.refs" of the Operator "$(unique).$(namespace)" are [consolelinks.console.openshift.io]

    @OLM-16 @id:adoption-8
    Scenario: A copy loses the label
      When I patch the ClusterServiceVersion "app.v1" with {metadata: {labels: {operators.coreos.com/$(unique): ""}, annotations: {olm.operatorNamespace: elsewhere}}}
      Then exactly 0 of the ClusterServiceVersion labelled "operators.coreos.com/$(unique)" exist

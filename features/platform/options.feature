@platform @components @needs:reconciliation
Feature: A component's options take effect

  @COMP-10 @lacks:modules @id:options-1
  Scenario: The dashboard's URL is the host of its one admitted Route
    Given a ready platform with "dashboard" Managed
    When I create the Route "console" in "$(applications)" with:
      """
      metadata: {labels: {platform.opendatahub.io/part-of: dashboard}}
      spec: {to: {kind: Service, name: odh-dashboard}}
      """
    And I patch the Route "console" in "$(applications)" with status {ingress: [{host: ai.example.test, conditions: [{type: Admitted, status: "True"}]}]}
    And a v1alpha1 client labels the Dashboard
    Then the DataScienceCluster has status {components: {dashboard: {url: ai.example.test}}}

  @COMP-11 @id:options-2
  Scenario Outline: The namespace of <key> is made, and outlives the component
    Given a ready platform with components {<key>: {managementState: Managed, <field>: $(unique)}}
    Then the DataScienceCluster has status {components: {<key>: {<field>: $(unique)}}}
    When I set "<key>" to Removed
    Then the <kind> is absent
    And the Namespace "$(unique)" already has {metadata: {labels: {opendatahub.io/generated-namespace: <generated>}}, status: {phase: Active}}

    @lacks:modules
    Examples:
      | key         | kind        | field              | generated |
      | workbenches | Workbenches | workbenchNamespace | "true"    |

    Examples:
      | key           | kind          | field               | generated |
      | modelregistry | ModelRegistry | registriesNamespace | null      |

  @COMP-12 @id:options-3
  Scenario: TrustyAI's permissions become a ConfigMap
    Given a platform with components {trustyai: {managementState: Managed, eval: {lmeval: {permitOnline: allow}}}}
    Then the ConfigMap "trustyai-dsc-config" in "$(applications)" has {data: {eval.lmeval.permitCodeExecution: "false", eval.lmeval.permitOnline: "true"}}

  @COMP-2 @COMP-13 @id:options-4
  Scenario: Pipelines bring Argo's CRD, which outlives them
    Given the "Workflow" API is not served
    And a ready platform with "aipipelines" Managed
    Then the DataSciencePipelines has condition "ArgoWorkflowAvailable" True
    When I patch the DataScienceCluster with spec {components: {aipipelines: {argoWorkflowsControllers: {managementState: Removed}}}}
    Then the DataSciencePipelines has condition "ArgoWorkflowAvailable" True with reason "DataSciencePipelinesArgoWorkflowsNotManaged"
    When I set "aipipelines" to Removed
    Then the DataSciencePipelines is absent
    And the CustomResourceDefinition "workflows.argoproj.io" already has {metadata: {ownerReferences: null, labels: {platform.opendatahub.io/part-of: platform}}}

  @COMP-13 @lacks:preconditions @id:options-5
  Scenario: Pipelines that bring no Argo need someone else's
    Given the "Workflow" API is not served
    And a platform with components {aipipelines: {managementState: Managed, argoWorkflowsControllers: {managementState: Removed}}}
    Then the DataSciencePipelines has condition "ArgoWorkflowAvailable" False with reason "DataSciencePipelinesArgoWorkflowsCRDMissing"
    And the DataScienceCluster has condition "AIPipelinesReady" False with reason "Error" saying "but the CRD is missing"

  @COMP-13 @lacks:preconditions @id:options-6
  Scenario: Pipelines do not take over someone else's Argo
    Given the "Workflow" API is not served
    And I create the CustomResourceDefinition "workflows.argoproj.io" with spec:
      """
      group: argoproj.io
      scope: Namespaced
      names: {kind: Workflow, plural: workflows}
      versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
      """
    And a platform with "aipipelines" Managed
    Then the DataSciencePipelines has condition "ArgoWorkflowAvailable" False with reason "DataSciencePipelinesDoesntOwnArgoCRD"
    And the DataSciencePipelines has condition "Ready" False with reason "Error" saying "workflows.argoproj.io CRD already exists"

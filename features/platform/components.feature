@platform @components @needs:reconciliation
Feature: Each component can be switched on and off

  @DSC-9 @DSC-12 @DSC-14 @COMP-1 @COMP-4 @id:components-1
  Scenario Outline: <key> goes on and off
    Given a ready platform with "<key>" Managed
    Then the DataScienceCluster has condition "<condition>Ready" True
    And the DataScienceCluster has status {components: {<key>: {managementState: Managed}}}
    And the <kind> has condition "DeploymentsAvailable" True
    And the Deployment labelled "app.opendatahub.io/<label>=true" in "$(applications)" exists
    When I set "<key>" to Removed
    Then the DataScienceCluster has condition "<condition>Ready" False with reason "Removed" saying "ManagementState is set to Removed"
    And field "status.components.<key>" of the DataScienceCluster equals {managementState: Removed}
    And the <kind> is absent
    And the Deployment labelled "app.opendatahub.io/<label>=true" in "$(applications)" is absent
    And the Pod labelled "app.opendatahub.io/<label>=true" in "$(applications)" is absent

    Examples:
      | key                | kind                 | condition          | label                           |
      | aipipelines        | DataSciencePipelines | AIPipelines        | data-science-pipelines-operator |
      | ray                | Ray                  | Ray                | ray                             |
      | trustyai           | TrustyAI             | TrustyAI           | trustyai                        |
      | modelregistry      | ModelRegistry        | ModelRegistry      | model-registry-operator         |
      | trainingoperator   | TrainingOperator     | TrainingOperator   | trainingoperator                |

    @module:dashboard @flavour:odh
    Examples:
      | key                | kind                 | condition          | label                           |
      | dashboard          | Dashboard            | Dashboard          | dashboard                       |

    @module:workbenches
    Examples:
      | key                | kind                 | condition          | label                           |
      | workbenches        | Workbenches          | Workbenches        | workbenches                     |

    @module:kserve
    Examples:
      | key                | kind                 | condition          | label                           |
      | kserve             | Kserve               | Kserve             | kserve                          |

    @module:feastoperator
    Examples:
      | key                | kind                 | condition          | label                           |
      | feastoperator      | FeastOperator        | FeastOperator      | feastoperator                   |

    @module:mlflowoperator
    Examples:
      | key                | kind                 | condition          | label                           |
      | mlflowoperator     | MLflowOperator       | MLflowOperator     | mlflowoperator                  |

    @needs:llama-stack
    Examples:
      | key                | kind                 | condition          | label                           |
      | llamastackoperator | LlamaStackOperator   | LlamaStackOperator | llamastackoperator              |

    @needs:spark
    Examples:
      | key                | kind                 | condition          | label                           |
      | sparkoperator      | SparkOperator        | SparkOperator      | sparkoperator                   |

    @needs:ogx
    Examples:
      | key                | kind                 | condition          | label                           |
      | ogx                | OGX                  | OGX                | ogx                             |

    @needs:modules @module:aigateway
    Examples:
      | key                | kind                 | condition          | label                           |
      | aigateway          | AIGateway            | AIGateway          | aigateway                       |

    @needs:modules @module:mcplifecycleoperator
    Examples:
      | key                | kind                 | condition          | label                           |
      | mcplifecycleoperator | MCPLifecycleOperator | MCPLifecycleOperator | mcplifecycleoperator            |

  @DSC-9 @COMP-3 @id:components-2
  Scenario: trainer goes on and off, given JobSet
    Given the "jobset" operator is installed
    And a ready platform with "trainer" Managed
    Then the Deployment labelled "app.opendatahub.io/trainer=true" in "$(applications)" exists
    When I set "trainer" to Removed
    Then the Trainer is absent

  @DSC-10 @needs:spark @needs:llama-stack @id:components-3
  Scenario: All thirteen components that deploy something become ready together
    Given the "jobset" operator is installed
    And a ready platform with components:
      """
      dashboard: &on {managementState: Managed}
      workbenches: *on
      aipipelines: *on
      kserve: *on
      ray: *on
      trustyai: *on
      modelregistry: *on
      trainingoperator: *on
      trainer: *on
      feastoperator: *on
      llamastackoperator: *on
      mlflowoperator: *on
      sparkoperator: *on
      """
    Then the DataScienceCluster has condition "ComponentsReady" True
    And the DataScienceCluster has status {phase: Ready, observedGeneration: 1}

  @DSC-13 @COMP-1 @COMP-2 @COMP-3 @id:components-4
  Scenario: Each level is owned, labelled and stamped by the one above
    Given a ready platform with "ray" Managed
    And I remember field "metadata.uid" of the Ray as "component"
    Then the Ray has:
      """
      metadata:
        ownerReferences: [{kind: DataScienceCluster, controller: true}]
        labels: {platform.opendatahub.io/part-of: datasciencecluster}
        annotations:
          component.opendatahub.io/management-state: Managed
          platform.opendatahub.io/instance.name: default-dsc
          platform.opendatahub.io/instance.generation: "1"
          platform.opendatahub.io/type: $(product)
          platform.opendatahub.io/version: $(release)
      spec: {managementState: null}
      """
    And the Deployment labelled "platform.opendatahub.io/part-of=ray" in "$(applications)" has:
      """
      metadata:
        ownerReferences: [{kind: Ray, controller: true}]
        labels: {app.opendatahub.io/ray: "true", app.kubernetes.io/part-of: ray}
        annotations: {platform.opendatahub.io/instance.uid: $(component)}
      """
    And field "status.components.ray.releases[KubeRay].version" of the DataScienceCluster matches '\d'

  @DSC-15 @id:components-5
  Scenario: Deleting the DataScienceCluster takes its components and their pods
    Given a ready platform with "ray" Managed
    When I delete the DataScienceCluster
    Then the Ray is absent
    And the Pod labelled "app.opendatahub.io/ray=true" in "$(applications)" is absent

  @DSC-9 @DSC-12 @COMP-1 @COMP-4 @module:dashboard @flavour:rhoai @id:components-6
  Scenario: The product's dashboard goes on and off under a name of its own
    Given a ready platform with "dashboard" Managed
    Then the DataScienceCluster has condition "DashboardReady" True
    And the Deployment "rhods-dashboard" in "$(applications)" has {metadata: {labels: {app.opendatahub.io/rhods-dashboard: "true"}}}
    When I set "dashboard" to Removed
    Then the Dashboard is absent
    And the Deployment "rhods-dashboard" in "$(applications)" is absent

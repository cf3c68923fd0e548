@admission @needs:reconciliation
Feature: Defaults are filled in on admission

  @ADM-7 @needs:defaulter-fills-stanzas @id:defaults-1
  Scenario Outline: An empty <version> DataScienceCluster gets every option's default, and no state
    When I dry-run create the <version> DataScienceCluster with spec {}
    Then the response has spec:
      """
      components:
        dashboard: {managementState: null}
        kserve:
          managementState: null
          rawDeploymentServiceConfig: Headless
          nim: {managementState: Managed}
          modelsAsService: {managementState: Removed}
        kueue: {defaultClusterQueueName: default, defaultLocalQueueName: default}
        modelregistry: {registriesNamespace: $(registries)}
        workbenches: {workbenchNamespace: $(workbenches)}
        trustyai: {eval: {lmeval: {permitCodeExecution: deny, permitOnline: deny}}}
      """

    Examples:
      | version |
      | v1      |
      | v2      |

  @ADM-6 @id:defaults-2
  Scenario Outline: A Managed model registry with an empty namespace gets the platform's, through <version>
    When I dry-run create the <version> DataScienceCluster with spec {components: {modelregistry: {managementState: Managed, registriesNamespace: ""}}}
    Then field "spec.components.modelregistry.registriesNamespace" of the response equals $(registries)

    Examples:
      | version |
      | v1      |
      | v2      |

  @MON-5 @schema @needs:monitoring-defaults @id:defaults-3
  Scenario: A DSCInitialization's blocks get their defaults
    When I dry-run create the DSCInitialization with spec {trustedCABundle: {}, monitoring: {metrics: {storage: {}}, traces: {storage: {}}}}
    Then the response has spec:
      """
      applicationsNamespace: $(applications)
      trustedCABundle: {managementState: Removed, customCABundle: ""}
      monitoring:
        namespace: $(monitoring)
        metrics: {storage: {size: 5Gi, retention: 90d}}
        traces: {sampleRatio: "0.1", storage: {backend: pv, retention: 2160h}}
      """

  @ADM-7 @schema @id:defaults-4
  Scenario Outline: A component's state cannot be <state>
    When I dry-run create the DataScienceCluster with spec {components: {ray: {managementState: <state>}}}
    Then it is refused with code 422 saying "Unsupported value: \"<state>\""

    Examples:
      | state     |
      | managed   |
      | Unmanaged |

  @CONV-2 @schema @id:defaults-5
  Scenario: A v1 component name is an unknown field in v2
    When I dry-run create the v2 DataScienceCluster with spec {components: {datasciencepipelines: {managementState: Managed}}}
    Then it is refused with code 400 saying "unknown field \"spec.components.datasciencepipelines\""

  @ADM-7 @lacks:defaulter-fills-stanzas @schema @id:defaults-6
  Scenario: Only the stanzas that are written get their defaults
    When I dry-run create the DataScienceCluster with spec {components: {kserve: {}}}
    Then the response has spec:
      """
      components:
        kserve: {rawDeploymentServiceConfig: Headless, nim: {managementState: Managed}, modelsAsService: {managementState: Removed}}
        workbenches: null
      """

  @MON-5 @lacks:monitoring-defaults @schema @id:defaults-7
  Scenario: Monitoring's storage gets no defaults, so traces must name their backend
    When I dry-run create the DSCInitialization with spec {monitoring: {metrics: {storage: {}}}}
    Then field "spec.monitoring.metrics.storage" of the response equals {}
    When I dry-run create the DSCInitialization with spec {monitoring: {traces: {storage: {}}}}
    Then it is refused with code 422 saying "spec.monitoring.traces.storage.backend: Required value"

  @ADM-25 @needs:model-cache @schema @id:defaults-8
  Scenario Outline: A Managed model cache is refused with <case>
    When I dry-run create the DataScienceCluster with spec {components: {kserve: {modelCache: {managementState: Managed, <fields>}}}}
    Then it is refused with code 422 saying "<message>"

    Examples:
      | case               | fields                                                              | message                                 |
      | no size            | nodeNames: [a]                                                      | cacheSize is required                   |
      | no nodes           | cacheSize: 1Gi, nodeSelector: {}                                    | one non-empty nodeNames or nodeSelector |
      | nodes in both ways | cacheSize: 1Gi, nodeNames: [a], nodeSelector: {matchLabels: {a: b}} | are mutually exclusive                  |

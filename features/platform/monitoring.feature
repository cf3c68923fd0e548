@platform @monitoring @needs:reconciliation
Feature: Monitoring follows the DSCInitialization

  @MON-1 @id:monitoring-1
  Scenario: It exists while it is Managed
    Given a DSCInitialization with {monitoring: {managementState: Managed}}
    Then the Monitoring has {metadata: {ownerReferences: [{kind: DSCInitialization, controller: null}]}, spec: {namespace: $(monitoring)}}
    When I patch the DSCInitialization with spec {monitoring: {managementState: Removed}}
    Then the Monitoring is absent

  @MON-2 @MON-6 @MON-8 @id:monitoring-2
  Scenario: With nothing configured it is Ready, and each feature says what it lacks
    Given a DSCInitialization with {monitoring: {managementState: Managed, metrics: {}}}
    Then the Monitoring has {spec: {metrics: null, collectorReplicas: null}, status: {phase: Ready}}
    And the Monitoring has condition "DeploymentsAvailable" False saying "0/0 deployments ready"
    And the Monitoring has condition "MonitoringStackAvailable" False with reason "MetricsNotConfigured" saying "Metrics not configured in DSCI CR"
    And the Monitoring has condition "TempoAvailable" False with reason "TracesNotConfigured" saying "Traces not configured in DSCI CR"
    And the Monitoring has condition "AlertingAvailable" False with reason "AlertingNotConfigured"
    And the Monitoring has condition "OpenTelemetryCollectorAvailable" False with reason "MetricsNotConfiguredAndTracesNotConfigured"
    And the Monitoring has condition "PersesAvailable" False saying "Perses requires at least Metrics or Traces to be configured"
    And the Monitoring has condition "PersesPrometheusDataSourceAvailable" False saying "Prometheus datasource requires metrics configuration"

  @MON-2 @defect:BUG-4 @id:monitoring-3
  Scenario: Exporters reach the Monitoring object without metric storage
    Given a DSCInitialization with {monitoring: {managementState: Managed, metrics: {exporters: {debug: {verbosity: basic}}}}}
    Then the Monitoring already has spec {metrics: {exporters: {debug: {verbosity: basic}}}}

  @MON-2 @MON-3 @BOOT-3 @id:monitoring-4
  Scenario Outline: There are <replicas> collectors on a cluster that is <topology>, given <setting>
    Given I patch the Infrastructure "cluster" with status {controlPlaneTopology: <topology>}
    And a DSCInitialization with {monitoring: {managementState: Managed, traces: {storage: {backend: pv}}, collectorReplicas: <setting>}}
    Then the Monitoring has spec {collectorReplicas: <replicas>}

    Examples:
      | topology        | setting | replicas |
      | SingleReplica   | null    | 1        |
      | HighlyAvailable | null    | 2        |
      | SingleReplica   | 5       | 5        |

  @MON-7 @DSC-3 @DSCI-7 @lacks:preconditions @id:monitoring-5
  Scenario: Missing operators are listed in order, and do not affect the DSCInitialization
    Given the "opentelemetry", "cluster-observability" and "tempo" operators are not installed
    And a DSCInitialization with {monitoring: {managementState: Managed, metrics: {storage: {}}, traces: {storage: {backend: pv}}}}
    Then the Monitoring has condition "MonitoringAvailable" False with reason "MissingOperator" saying "Monitoring preconditions failed: 3 errors"
    And field "status.conditions[Ready].message" of the Monitoring equals:
      """
      "3 errors occurred:\n\t* OpenTelemetryCollector operator must be installed for OpenTelemetry configuration\n\t* \
      ClusterObservability operator must be installed for metrics configuration\n\t* \
      Tempo operator must be installed for traces configuration\n\n"
      """
    And the DSCInitialization already has status {phase: Ready}

  @MON-4 @MON-5 @MON-8 @id:monitoring-6
  Scenario: Metrics bring a stack, a querier and a collector
    Given the "opentelemetry" and "cluster-observability" operators are installed
    And a DSCInitialization with {monitoring: {managementState: Managed, metrics: {storage: {size: "0"}}}}
    Then the Monitoring has condition "Ready" True
    And the Monitoring has condition "ThanosQuerierAvailable" True
    And the Monitoring has spec {metrics: {replicas: null}}
    And the MonitoringStack "data-science-monitoringstack" in "$(monitoring)" has spec:
      """
      retention: 90d
      prometheusConfig: {replicas: 2, persistentVolumeClaim: {resources: {requests: {storage: 5Gi}}}}
      """
    And the ThanosQuerier "data-science-thanos-querier" in "$(monitoring)" exists
    And the OpenTelemetryCollector "data-science-collector" in "$(monitoring)" has spec {replicas: 2}

  @MON-8 @id:monitoring-7
  Scenario Outline: Traces in <backend> bring a <kind>
    Given the "opentelemetry" and "tempo" operators are installed
    And a DSCInitialization with {monitoring: {managementState: Managed, traces: {storage: <storage>}}}
    Then the Monitoring has condition "TempoAvailable" True
    And the <kind> "<name>" in "$(monitoring)" exists
    And the Instrumentation "data-science-instrumentation" in "$(monitoring)" exists

    Examples:
      | backend  | storage                       | kind            | name                         |
      | a volume | {backend: pv}                 | TempoMonolithic | data-science-tempomonolithic |
      | a bucket | {backend: s3, secret: bucket} | TempoStack      | data-science-tempostack      |

  @MON-6 @MON-8 @lacks:monitoring-readiness @id:monitoring-8
  Scenario: One missing CRD fails both conditions of its group, and not Ready
    Given the "opentelemetry" and "tempo" operators are installed
    And the "TempoStack" API is not served
    And a DSCInitialization with {monitoring: {managementState: Managed, traces: {storage: {backend: s3, secret: bucket}}}}
    Then the Monitoring has condition "TempoAvailable" False with reason "TempoStackCRDNotFoundReason" saying "TempoStack CRD Not Found (atomic deployment requires all CRDs)"
    And the Monitoring has condition "InstrumentationAvailable" False with reason "InstrumentationCRDNotFoundReason"
    And the Monitoring has condition "Ready" True

  @MON-8 @id:monitoring-9
  Scenario: Alerting adds rules for each ready component
    Given the "opentelemetry" and "cluster-observability" operators are installed
    And a DSCInitialization with {monitoring: {managementState: Managed, metrics: {storage: {}}, alerting: {}}}
    And a ready platform with "ray" Managed
    Then the Monitoring has condition "AlertingAvailable" True
    And the PrometheusRule.monitoring.rhobs "ray-prometheusrules" in "$(monitoring)" exists

  @MON-8 @BUG-13 @provisional @lacks:lenient-alert-rules @id:monitoring-10
  Scenario: Alerting fails once MLflow is ready
    Given the "opentelemetry" and "cluster-observability" operators are installed
    And a DSCInitialization with {monitoring: {managementState: Managed, metrics: {storage: {}}, alerting: {}}}
    And a ready platform with "mlflowoperator" Managed
    Then the Monitoring has condition "Ready" False saying "errors occurred while adding or cleaning up prometheus rules for components"

  @MON-8 @needs:lenient-alert-rules @lacks:modules @id:monitoring-13
  Scenario: Alerting carries on though MLflow has no rules
    Given the "opentelemetry" and "cluster-observability" operators are installed
    And a DSCInitialization with {monitoring: {managementState: Managed, metrics: {storage: {}}, alerting: {}}}
    And a ready platform with "mlflowoperator" and "ray" Managed
    And the PrometheusRule.monitoring.rhobs "ray-prometheusrules" in "$(monitoring)" exists
    When the target settles
    Then the Monitoring has condition "Ready" True
    And the PrometheusRule.monitoring.rhobs "mlflowoperator-prometheusrules" in "$(monitoring)" is absent

  @MON-2 @lacks:monitoring-readiness @id:monitoring-11
  Scenario: Traces are sampled at a tenth by default
    Given a DSCInitialization with {monitoring: {managementState: Managed, traces: {storage: {}}}}
    Then the Monitoring has spec {traces: {sampleRatio: "0.1", storage: {backend: pv}}}

  @MON-7 @DSCI-7 @needs:monitoring-readiness @id:monitoring-12
  Scenario: The DSCInitialization repeats that an operator is missing, and stays in phase Ready
    Given the "tempo" operator is not installed
    And a DSCInitialization
    Then the DSCInitialization has condition "MonitoringReady" False with reason "Removed"
    When I patch the DSCInitialization with spec {monitoring: {managementState: Managed, traces: {storage: {backend: pv}}}}
    Then the DSCInitialization has condition "ProvisioningSucceeded" False saying "Tempo operator must be installed"
    And the DSCInitialization already has status {phase: Ready}

@platform @monitoring @needs:reconciliation
Feature: Exporters are checked when Monitoring is reconciled

  Background:
    Given the "opentelemetry" and "cluster-observability" operators are installed

  @id:monitoring-exporters-1
  Scenario Outline: An exporter fails with <case>
    Given a DSCInitialization with {monitoring: {managementState: Managed, metrics: {storage: {}, exporters: <exporters>}}}
    Then the Monitoring has condition "Ready" False with reason "Error" saying "<message>"
    And the OpenTelemetryCollector "data-science-collector" in "$(monitoring)" is already absent
    And the DSCInitialization already has status {phase: Ready}

    @MON-9
    Examples:
      | case                           | exporters                                                   | message                                                 |
      | a name that is no component ID | {my-exporter: {}}                                           | invalid exporter name 'my-exporter'                     |
      | eleven levels                  | {deep: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: x}}}}}}}}}}} | exporter 'deep' config nesting too deep (max 10 levels) |
      | a long text                    | {long: {key: "$(certificate)$(certificate)"}}               | exporter 'long' config string value too long at depth 2 |

    @MON-9 @MON-10
    Examples:
      | case                    | exporters                                                   | message                                                                                         |
      | no endpoint             | {otlp/a: {}}                                                | exporter 'otlp/a' missing required field: endpoint                                              |
      | a field of another type | {debug: {endpoint: x}}                                      | contains disallowed field: endpoint (allowed: [verbosity sampling_initial sampling_thereafter]) |
      | an unknown compression  | {otlphttp: {endpoint: "https://a.test", compression: zstd}} | field 'compression': must be one of [gzip none], got 'zstd'                                     |
      | a number for a text     | {otlp: {endpoint: 4317}}                                    | field 'endpoint': expected string, got int                                                      |

    @MON-11
    Examples:
      | case                         | exporters                           | message                                                   |
      | an endpoint without a scheme | {otlp: {endpoint: "a.test:4317"}}   | field 'endpoint': does not match required pattern         |
      | plain HTTP to another host   | {otlp: {endpoint: "http://a.test"}} | insecure HTTP endpoints not allowed for external services |

  @MON-10 @MON-11 @id:monitoring-exporters-2
  Scenario: Local plain HTTP, and any field of an unknown type, pass
    Given a DSCInitialization with:
      """
      monitoring:
        managementState: Managed
        metrics:
          storage: {}
          exporters:
            otlp/service: {endpoint: "http://collector.team.svc:4317", timeout: 5s}
            otlp/short: {endpoint: "http://collector"}
            kafka: {brokers: [a, b]}
      """
    Then the Monitoring has condition "Ready" True

  @MON-11 @BUG-19 @provisional @id:monitoring-exporters-3
  Scenario: A host that only starts like a loopback address may use plain HTTP
    Given a DSCInitialization with {monitoring: {managementState: Managed, metrics: {storage: {}, exporters: {otlp: {endpoint: "http://127.example.test"}}}}}
    Then the Monitoring has condition "Ready" True

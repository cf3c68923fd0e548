@admission @needs:reconciliation
Feature: Monitoring settings must fit together

  @schema @id:monitoring-rules-1
  Scenario Outline: Monitoring is refused with <case>
    When I dry-run create the v2 DSCInitialization with spec {monitoring: <monitoring>}
    Then it is refused with code 422 saying "<message>"
    When I dry-run create the v1 DSCInitialization with spec {monitoring: <monitoring>}
    Then it is refused with code 422 saying "<message>"

    @ADM-10
    Examples:
      | case                           | monitoring                  | message                                         |
      | alerting and no metric storage | {alerting: {}, metrics: {}} | Alerting configuration requires metrics.storage |

    @ADM-11
    Examples:
      | case                    | monitoring                                     | message                           |
      | zero collector replicas | {collectorReplicas: 0, metrics: {storage: {}}} | CollectorReplicas can only be set |

    @ADM-12
    Examples:
      | case                    | monitoring               | message                                   |
      | replicas and no storage | {metrics: {replicas: 2}} | Non-zero replicas require metrics.storage |

    @ADM-13
    Examples:
      | case                         | monitoring                                                                                            | message                                |
      | an exporter named prometheus | {metrics: {exporters: {prometheus: {}}}}                                                              | exporter name 'prometheus' is reserved |
      | an exporter named otlp/tempo | {metrics: {exporters: {otlp/tempo: {}}}}                                                              | exporter name 'otlp/tempo' is reserved |
      | eleven exporters             | {metrics: {exporters: {a: {}, b: {}, c: {}, d: {}, e: {}, f: {}, g: {}, h: {}, i: {}, j: {}, k: {}}}} | maximum 10 exporters allowed           |

    @ADM-14
    Examples:
      | case                    | monitoring                                                | message                                   |
      | s3 traces and no secret | {traces: {storage: {backend: s3}}}                        | the 'secret' field must be specified      |
      | gcs traces and a size   | {traces: {storage: {backend: gcs, secret: s, size: 1Gi}}} | Size is supported when backend is pv only |

    @MON-5
    Examples:
      | case                     | monitoring                                  | message                            |
      | a sample ratio above one | {traces: {sampleRatio: "1.5", storage: {}}} | spec.monitoring.traces.sampleRatio |

  @ADM-10 @ADM-11 @ADM-12 @ADM-14 @schema @id:monitoring-rules-2
  Scenario Outline: Monitoring is admitted with <case>
    When I dry-run create the DSCInitialization with spec {monitoring: <monitoring>}
    Then it is admitted

    Examples:
      | case                           | monitoring                                               |
      | alerting, replicas and storage | {alerting: {}, metrics: {replicas: 2, storage: {}}}      |
      | collector replicas and traces  | {collectorReplicas: 3, traces: {storage: {backend: pv}}} |
      | s3 traces and a secret         | {traces: {storage: {backend: s3, secret: s}}}            |

  @ADM-10 @ADM-11 @defect:BUG-3 @schema @id:monitoring-rules-3
  Scenario Outline: A refusal of <case> gives the rule's message, not an evaluation error
    When I dry-run create the DSCInitialization with spec {monitoring: <monitoring>}
    Then it is refused with code 422 without saying "no such key"

    Examples:
      | case                                 | monitoring                          |
      | alerting alone                       | {alerting: {}}                      |
      | collector replicas alone             | {collectorReplicas: 1}              |
      | collector replicas and empty metrics | {collectorReplicas: 1, metrics: {}} |

  @CONV-14 @defect:BUG-23 @provisional @id:monitoring-rules-4
  Scenario: A trace retention that the operator cannot read is refused
    When I dry-run create the v2 DSCInitialization with spec {monitoring: {traces: {storage: {backend: pv, retention: 90d}}}}
    Then it is refused

@conversion @needs:reconciliation
Feature: A DSCInitialization reads the same through v1 and v2

  @CONV-12 @CONV-14 @id:dsci-versions-1
  Scenario: Nothing is lost on the way to v1 and back
    Given a DSCInitialization with:
      """
      devFlags: {logLevel: info}
      trustedCABundle: {managementState: Unmanaged, customCABundle: ""}
      monitoring: {managementState: Removed, collectorReplicas: 3, metrics: {storage: {size: 10Gi}, exporters: {debug: {verbosity: basic}}}}
      """
    When a v1 client rewrites the DSCInitialization
    Then it is admitted
    And the response has status {phase: Ready, release: {name: $(product)}}
    And the v2 DSCInitialization already has spec:
      """
      devFlags: {logLevel: info}
      trustedCABundle: {managementState: Unmanaged}
      monitoring: {managementState: Removed, collectorReplicas: 3, metrics: {storage: {size: 10Gi}, exporters: {debug: {verbosity: basic}}}}
      """

  @CONV-13 @schema @id:dsci-versions-2
  Scenario: The service mesh and two developer flags are accepted through v1, and not kept
    When I dry-run create the v1 DSCInitialization with spec {serviceMesh: {managementState: Managed}, devFlags: {logmode: devel, manifestsUri: x}}
    Then field "spec.serviceMesh" of the response equals null
    And field "spec.devFlags" of the response equals {}

  @CONV-14 @id:dsci-versions-3
  Scenario: Conversion respells quantities and durations
    When I dry-run create the v1 DSCInitialization with spec {monitoring: {metrics: {storage: {size: 1024Mi}}, traces: {storage: {backend: pv, retention: 90m}}}}
    Then the response has spec {monitoring: {metrics: {storage: {size: 1Gi}}, traces: {storage: {retention: 1h30m0s}}}}

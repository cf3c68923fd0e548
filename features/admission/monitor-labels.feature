@admission @monitoring @needs:reconciliation @needs:monitor-injection
Feature: A monitor takes the monitoring label of its namespace

  @MON-20 @lacks:monitor-scrape-label @id:monitor-labels-1
  Scenario: It gets opendatahub.io/monitoring while monitoring is on, unless it has its own
    Given I create the Namespace "team-a" with {metadata: {labels: {opendatahub.io/monitoring: "true"}}}
    When I dry-run create the PodMonitor "pods" in "team-a"
    Then field "metadata.labels" of the response equals null
    Given a DSCInitialization with {monitoring: {managementState: Managed}}
    And the Monitoring exists
    When I dry-run create the PodMonitor "pods" in "team-a"
    Then field "metadata.labels" of the response equals {opendatahub.io/monitoring: "true"}
    When I dry-run create the ServiceMonitor.monitoring.coreos.com "services" in "team-a"
    Then field "metadata.labels" of the response equals {opendatahub.io/monitoring: "true"}
    When I dry-run create the PodMonitor "pods" in "team-a" with {metadata: {labels: {opendatahub.io/monitoring: "false"}}}
    Then field "metadata.labels" of the response equals {opendatahub.io/monitoring: "false"}
    When I dry-run create the PodMonitor "pods"
    Then field "metadata.labels" of the response equals null

  @MON-20 @needs:monitor-scrape-label @id:monitor-labels-2
  Scenario: It gets monitoring.opendatahub.io/scrape while monitoring is on, unless it has its own
    Given I create the Namespace "team-a" with {metadata: {labels: {monitoring.opendatahub.io/scrape: "true"}}}
    When I dry-run create the PodMonitor "pods" in "team-a"
    Then field "metadata.labels" of the response equals null
    Given a DSCInitialization with {monitoring: {managementState: Managed}}
    And the Monitoring exists
    When I dry-run create the PodMonitor "pods" in "team-a"
    Then field "metadata.labels" of the response equals {monitoring.opendatahub.io/scrape: "true"}
    When I dry-run create the ServiceMonitor.monitoring.coreos.com "services" in "team-a"
    Then field "metadata.labels" of the response equals {monitoring.opendatahub.io/scrape: "true"}
    When I dry-run create the PodMonitor "pods" in "team-a" with {metadata: {labels: {monitoring.opendatahub.io/scrape: "false"}}}
    Then field "metadata.labels" of the response equals {monitoring.opendatahub.io/scrape: "false"}
    When I dry-run create the PodMonitor "pods"
    Then field "metadata.labels" of the response equals null

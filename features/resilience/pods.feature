@resilience @needs:reconciliation
Feature: Readiness follows the pods

  Background:
    Given a ready platform with "ray" Managed

  @COMP-4 @id:pods-1
  Scenario: Crashing pods make the platform not ready, until they recover
    When the pods of "ray" crash
    Then the DataScienceCluster has condition "RayReady" False with reason "DeploymentsNotReady" saying "0/1 deployments ready"
    And the DataScienceCluster has condition "Ready" False with reason "NotReady" saying "Some components are not ready: ray"
    When the pods of "ray" recover
    Then the DataScienceCluster has condition "Ready" True

  @COMP-4 @id:pods-2
  Scenario: An image that cannot be pulled does too
    When the pods of "ray" fail to pull
    And I delete the Pod labelled "app.opendatahub.io/ray=true" in "$(applications)"
    Then the Pod labelled "app.opendatahub.io/ray=true" in "$(applications)" has status {phase: Pending, containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]}
    And the Ray has condition "DeploymentsAvailable" False with reason "DeploymentsNotReady"

  @COMP-4 @COMP-5 @id:pods-3
  Scenario: Scaling to zero is kept, and counts as not ready
    When I patch the Deployment labelled "platform.opendatahub.io/part-of=ray" in "$(applications)" with spec {replicas: 0}
    Then the DataScienceCluster has condition "RayReady" False with reason "DeploymentsNotReady"
    When I patch the Deployment labelled "platform.opendatahub.io/part-of=ray" in "$(applications)" with spec {replicas: 2}
    Then the Deployment labelled "platform.opendatahub.io/part-of=ray" in "$(applications)" has status {readyReplicas: 2}
    And the DataScienceCluster has condition "Ready" True

  @COMP-4 @id:pods-4
  Scenario: The platform is not ready while it has no nodes
    Given a fleet of [{name: old}]
    And the Pod labelled "app.opendatahub.io/ray=true" in "$(applications)" has {spec: {nodeName: old-0}, status: {phase: Running}}
    When "old" goes away
    Then the DataScienceCluster has condition "RayReady" False
    When I add the pools [{name: new}]
    Then the DataScienceCluster has condition "Ready" True

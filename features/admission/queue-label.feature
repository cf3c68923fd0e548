# Release 3.4.0 switches this webhook off.
@admission @kueue @needs:kueue-label-webhook @needs:reconciliation
Feature: Workloads in a Kueue namespace must name a queue

  Background:
    Given the "kueue" operator is installed
    And I create the Namespace "team-a" with {metadata: {labels: {kueue.openshift.io/managed: "true"}}}

  @ADM-18 @ADM-20 @id:queue-label-1
  Scenario: Every covered kind needs the label, and the queue need not exist
    # Kueue itself would label a job for a LocalQueue that is named "default".
    Given a platform with components {kueue: {managementState: Unmanaged, defaultLocalQueueName: team}}
    When I dry-run launch the Notebook "lab" in "team-a"
    Then it is refused with code 403 saying "Kueue label validation failed: missing required label \"kueue.x-k8s.io/queue-name\""
    When I dry-run launch the InferenceService "model" in "team-a"
    Then it is refused with code 403 saying "kserve-isvc-kueuelabels-validator"
    When I dry-run launch the LLMInferenceService "model" in "team-a"
    Then it is refused with code 403 saying "kserve-llmisvc-kueuelabels-validator"
    When I dry-run create the PyTorchJob "job" in "team-a" with spec {pytorchReplicaSpecs: {}}
    Then it is refused with code 403 saying "kubeflow-kueuelabels-validator"
    When I dry-run create the RayJob "job" in "team-a"
    Then it is refused with code 403 saying "ray-kueuelabels-validator"
    When I dry-run create the RayCluster "ray" in "team-a" with {metadata: {labels: {kueue.x-k8s.io/queue-name: ""}}}
    Then it is refused with code 403 saying "label \"kueue.x-k8s.io/queue-name\" is set but empty"
    When I dry-run create the RayCluster "ray" in "team-a" with {metadata: {labels: {kueue.x-k8s.io/queue-name: nowhere}}}
    Then it is admitted

  @ADM-19 @id:queue-label-2
  Scenario: The rule holds only in Kueue's namespaces, and only while the platform has Kueue
    When I dry-run launch the Notebook "lab" in "team-a"
    Then it is admitted
    Given a platform with "kueue" Unmanaged
    When I dry-run launch the Notebook "lab"
    Then it is admitted
    When I set "kueue" to Removed
    Then the DataScienceCluster has status {components: {kueue: {managementState: Removed}}}
    When I dry-run launch the Notebook "lab" in "team-a"
    Then it is admitted

  @ADM-18 @HWP-5 @id:queue-label-3
  Scenario: A queue profile satisfies the rule, since injection comes first
    Given a platform with "kueue" Unmanaged
    And I create the HardwareProfile "queued" in "team-a" with spec {scheduling: {type: Queue, kueue: {localQueueName: default}}}
    When I dry-run launch the Notebook "lab" in "team-a" with profile "queued"
    Then it is admitted

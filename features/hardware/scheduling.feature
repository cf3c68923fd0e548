@hardware @injection @needs:reconciliation @starts-modules
Feature: A profile steers a workload to nodes or to a queue

  Background:
    Given a hardware profile "gpu" of "nvidia.com/gpu=1..1" with scheduling:
      """
      type: Node
      node: {nodeSelector: {pool: gpu}, tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]}
      """
    And a hardware profile "queued" of "cpu=1..1" with scheduling {type: Queue, kueue: {localQueueName: team, priorityClass: high}}

  @HWP-6 @needs:profile-merging @id:scheduling-1
  Scenario: Selectors are merged, and the profile wins with a warning
    When I dry-run launch the Notebook "lab" with profile "gpu" and pod {nodeSelector: {pool: cpu, zone: a}}
    Then field "spec.template.spec.nodeSelector" of the response equals {pool: gpu, zone: a}
    And it warns "nodeSelector key 'pool' has value 'cpu' which will be overwritten by HardwareProfile 'gpu' which has value 'gpu'"

  @HWP-7 @needs:profile-merging @id:scheduling-2
  Scenario: The profile's tolerations come first, and only literal repeats are dropped
    When I dry-run launch the InferenceService "model" with profile "gpu" and pod:
      """
      tolerations: [{key: nvidia.com/gpu, operator: Exists}, {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      """
    Then field "spec.predictor.tolerations" of the response equals [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}, {key: nvidia.com/gpu, operator: Exists}]

  @HWP-5 @needs:profile-merging @needs:notebook-queue-label @id:scheduling-3
  Scenario: A queue profile sets the queue label, and warns if it overwrites one
    Given I launch the Notebook "lab" with profile "queued"
    Then the response has {metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {template: {spec: {nodeSelector: null}}}}
    When I patch the Notebook "lab" with {metadata: {labels: {kueue.x-k8s.io/queue-name: other}}}
    Then it warns "label 'kueue.x-k8s.io/queue-name' has value 'other' which will be overwritten by HardwareProfile 'queued' which has value 'team'"

  @HWP-4 @BUG-18 @provisional @needs:notebook-queue-label @id:scheduling-4
  Scenario: A queue profile's priority class is not applied
    When I dry-run launch the Notebook "lab" with profile "queued"
    Then field "metadata.labels" of the response equals {kueue.x-k8s.io/queue-name: team}

  @HWP-8 @needs:notebook-queue-label @id:scheduling-5
  Scenario: Switching profiles takes the old one's scheduling away, with no warning
    Given I launch the Notebook "lab" with profile "gpu"
    When I give the Notebook "lab" the profile "queued"
    Then it gives no warning
    And the response has {metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {template: {spec: {nodeSelector: null, tolerations: null}}}}
    When I give the Notebook "lab" the profile "gpu"
    Then the response has {metadata: {labels: null}, spec: {template: {spec: {nodeSelector: {pool: gpu}}}}}

  @HWP-8 @needs:profile-merging @id:scheduling-6
  Scenario: A first profile merges, as on creation
    Given I launch the Notebook "lab" and pod {nodeSelector: {zone: a}}
    When I give the Notebook "lab" the profile "gpu"
    Then field "spec.template.spec.nodeSelector" of the response equals {pool: gpu, zone: a}

  @HWP-8 @defect:BUG-6 @id:scheduling-7
  Scenario: Switching to a CPU profile gives the GPU back
    Given I launch the Notebook "lab" with profile "gpu"
    When I give the Notebook "lab" the profile "queued"
    Then field "spec.template.spec.containers[lab].resources.requests" of the response equals {cpu: "1"}

  @HWP-8 @defect:BUG-6 @needs:profile-merging @id:scheduling-8
  Scenario: Switching profiles keeps the user's own toleration
    Given I launch the Notebook "lab" with profile "gpu" and pod {tolerations: [{key: mine, operator: Exists}]}
    When I give the Notebook "lab" the profile "queued"
    Then field "spec.template.spec.containers[lab].resources.requests.cpu" of the response equals "1"
    And field "spec.template.spec.tolerations" of the response equals [{key: mine, operator: Exists}]

  @HWP-9 @needs:profile-merging @id:scheduling-9
  Scenario: Removing the profile takes only its scheduling away, and leaves the resources
    Given I launch the Notebook "lab" with profile "gpu" and pod {nodeSelector: {zone: a}}
    When I give the Notebook "lab" no profile
    Then the response has {metadata: {annotations: null}, spec: {template: {spec: {tolerations: null, containers: [{resources: {limits: {nvidia.com/gpu: "1"}}}]}}}}
    And field "spec.template.spec.nodeSelector" of the response equals {zone: a}

  @HWP-9 @needs:profile-merging @needs:notebook-queue-label @id:scheduling-10
  Scenario: Removing a queue profile takes the queue label away
    Given I launch the Notebook "lab" with profile "queued"
    And the response has {metadata: {labels: {kueue.x-k8s.io/queue-name: team}}}
    When I give the Notebook "lab" no profile
    Then the response has {metadata: {labels: null}}

  @HWP-10 @needs:profile-merging @id:scheduling-11
  Scenario: An edit of the profile reaches a workload at its next update, and withdraws nothing
    Given I launch the Notebook "lab" with profile "gpu"
    When I patch the HardwareProfile "gpu" with spec {scheduling: {node: {nodeSelector: {pool: null, zone: b}}}}
    Then field "spec.template.spec.nodeSelector" of the Notebook "lab" still equals {pool: gpu}
    When a v1 client labels the Notebook "lab"
    Then field "spec.template.spec.nodeSelector" of the response equals {pool: gpu, zone: b}

  @HWP-5 @HWP-8 @id:scheduling-12
  Scenario: A model goes from nodes to a queue, and back
    Given I launch the InferenceService "model" with profile "gpu"
    When I give the InferenceService "model" the profile "queued"
    Then the response has {metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {predictor: {nodeSelector: null, tolerations: null}}}
    When I give the InferenceService "model" the profile "gpu"
    Then the response has {metadata: {labels: null}, spec: {predictor: {nodeSelector: {pool: gpu}}}}

  @HWP-4 @BUG-18 @provisional @id:scheduling-13
  Scenario: A model gets no priority class from a queue profile
    When I dry-run launch the InferenceService "model" with profile "queued"
    Then field "metadata.labels" of the response equals {kueue.x-k8s.io/queue-name: team}

  @HWP-12 @provisional @lacks:profile-merging @id:scheduling-14
  Scenario: The profile's scheduling replaces the workload's own, with no warning
    When I dry-run launch the Notebook "lab" with profile "gpu" and pod {nodeSelector: {pool: cpu, zone: a}, tolerations: [{key: mine, operator: Exists}]}
    Then it gives no warning
    And field "spec.template.spec.nodeSelector" of the response equals {pool: gpu}
    And field "spec.template.spec.tolerations" of the response equals [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]

  @HWP-12 @provisional @lacks:profile-merging @id:scheduling-15
  Scenario: Removing the profile leaves all that it gave
    Given I launch the Notebook "lab" with profile "gpu"
    When I give the Notebook "lab" no profile
    Then the response has {metadata: {annotations: {opendatahub.io/hardware-profile-namespace: $(namespace)}}}
    And field "spec.template.spec.nodeSelector" of the response equals {pool: gpu}

  @HWP-5 @BUG-18 @provisional @lacks:notebook-queue-label @id:scheduling-16
  Scenario: A queue profile gives a notebook its resources and no queue
    When I dry-run launch the Notebook "lab" with profile "queued"
    Then the response has {metadata: {labels: null}, spec: {template: {spec: {containers: [{resources: {requests: {cpu: "1"}}}]}}}}

  @HWP-6 @provisional @needs:model-controller-webhooks @id:scheduling-17
  Scenario: A model's selector is overwritten with no warning
    When I dry-run launch the InferenceService "model" with profile "gpu" and pod {nodeSelector: {pool: cpu, zone: a}}
    Then it gives no warning
    And field "spec.predictor.nodeSelector" of the response equals {pool: gpu, zone: a}

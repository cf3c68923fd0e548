@hardware @kueue @queues @needs:reconciliation @starts-modules
Feature: A queue profile leads a workload through Kueue to a GPU

  Background:
    Given the "kueue" operator is installed
    And a fleet of:
      """
      - {name: cpu}
      - {name: h100, labels: {gpu: h100}, accelerators: {model: H100, count: 8}, taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
      """
    And I create the ResourceFlavor "h100" with spec {nodeLabels: {gpu: h100}, tolerations: [{key: nvidia.com/gpu, operator: Exists}]}
    And a hardware profile "queued" of "nvidia.com/gpu=1..1" with scheduling {type: Queue, kueue: {localQueueName: team}}

  @HWP-5 @QUE-1 @QUE-2 @needs:notebook-queue-label @id:queues-1
  Scenario: A notebook over the quota waits, although GPUs are free, until another is stopped
    Given a queue "team" with "nvidia.com/gpu=1" of flavor "h100"
    When I launch the Notebook "first" with profile "queued"
    Then the pod of the Notebook "first" runs on "h100"
    When I launch the Notebook "second" with profile "queued"
    Then the pod of the Notebook "second" waits in its queue saying "insufficient unused quota for nvidia.com/gpu in flavor h100"
    And the ClusterQueue "team" has status {admittedWorkloads: 1, pendingWorkloads: 1}
    When I patch the Notebook "first" with {metadata: {annotations: {kubeflow-resource-stopped: now}}}
    Then the pod of the Notebook "second" runs on "h100"

  @HWP-5 @QUE-1 @QUE-2 @id:queues-2
  Scenario: A model waits for its queue to exist, and each of its replicas is admitted by itself
    Given a queue "other" with "nvidia.com/gpu=8" of flavor "h100"
    When I launch the InferenceService "model" with profile "queued" and pod {minReplicas: 3}
    Then the pod of the InferenceService "model" waits in its queue saying "LocalQueue team doesn't exist"
    Given a queue "team" with "nvidia.com/gpu=2" of flavor "h100"
    Then the ClusterQueue "team" has status {admittedWorkloads: 2, pendingWorkloads: 1}
    And exactly 2 of the Pod have {spec: {nodeSelector: {gpu: h100}}, status: {phase: Running}}
    And exactly 1 of the Pod still has {status: {phase: Pending}}

  @HWP-5 @QUE-3 @id:queues-3
  Scenario: A queue borrows within its cohort, until the lender takes its quota back
    Given a queue "team" with "nvidia.com/gpu=0" of flavor "h100" and spec {cohortName: research}
    And a queue "lender" with "nvidia.com/gpu=1" of flavor "h100" and spec {cohortName: research, preemption: {reclaimWithinCohort: Any}}
    And a hardware profile "lender" of "nvidia.com/gpu=1..1" with scheduling {type: Queue, kueue: {localQueueName: lender}}
    When I launch the InferenceService "borrower" with profile "queued"
    Then the pod of the InferenceService "borrower" runs on "h100"
    And the ClusterQueue "team" has status {flavorsUsage: [{name: h100, resources: [{borrowed: "1"}]}]}
    When I launch the InferenceService "owner" with profile "lender"
    Then the pod of the InferenceService "owner" runs on "h100"
    And the pod of the InferenceService "borrower" waits in its queue saying "insufficient unused quota"

  @HWP-5 @QUE-4 @id:queues-4
  Scenario: A workload of higher priority preempts one of lower, which comes back afterwards
    Given a queue "team" with "nvidia.com/gpu=1" of flavor "h100" and spec {preemption: {withinClusterQueue: LowerPriority}}
    And I create the PriorityClass "urgent" with {value: 1000}
    When I launch the InferenceService "usual" with profile "queued"
    Then the pod of the InferenceService "usual" runs on "h100"
    When I launch the InferenceService "urgent" with profile "queued" and pod {priorityClassName: urgent}
    Then the pod of the InferenceService "urgent" runs on "h100"
    And the pod of the InferenceService "usual" waits in its queue
    When I delete the InferenceService "urgent"
    Then the pod of the InferenceService "usual" runs on "h100"

  @QUE-4 @QUE-5 @simulator @id:queues-5
  Scenario: Jobs are admitted whole, are preempted whole, and give their quota back when they finish
    Given a queue "default" with "nvidia.com/gpu=3" of flavor "h100" and spec {preemption: {withinClusterQueue: LowerPriority}}
    And I create the WorkloadPriorityClass "urgent" with {value: 1000}
    When I create the PyTorchJob "training" with spec:
      """
      pytorchReplicaSpecs:
        Master: &role
          template: {spec: {containers: [{name: pytorch, image: example.test/train, resources: {limits: {nvidia.com/gpu: 1}}}]}}
        Worker: *role
      """
    Then exactly 2 of the Pod have {status: {phase: Running}}
    When I create the Job "batch" with:
      """
      metadata: {labels: {kueue.x-k8s.io/priority-class: urgent}}
      spec:
        parallelism: 2
        template:
          spec:
            restartPolicy: Never
            containers: [{name: work, image: example.test/work, resources: {limits: {nvidia.com/gpu: 1}}}]
      """
    Then the Job "batch" has status {ready: 2}
    And the pod of the PyTorchJob "training" waits in its queue saying "1 more needed"
    When I remember field "metadata.uid" of the Job "batch" as "job"
    And the Pod labelled "job-name=batch" succeeds
    Then the pod of the PyTorchJob "training" runs on "h100"
    And the Workload labelled "kueue.x-k8s.io/job-uid=$(job)" has condition "Finished" True with reason "Succeeded"

  @QUE-6 @simulator @id:queues-6
  Scenario: Kueue checks its own kinds in either version, and leaves other namespaces alone
    When I try to create the v1beta1 ClusterQueue "team" with spec:
      """
      resourceGroups: [{coveredResources: [cpu], flavors: [{name: h100, resources: [{name: cpu, nominalQuota: -1}]}]}]
      """
    Then it is refused saying "vclusterqueue.kb.io"
    When I create the v1beta1 ClusterQueue "team" with spec {cohort: research}
    Then the v1beta2 ClusterQueue "team" has spec {cohortName: research}
    When I launch the InferenceService "model" with profile "queued"
    Then the pod of the InferenceService "model" is Pending saying "untolerated taint"

@hardware @placement @needs:reconciliation @starts-modules
Feature: A profile leads a workload to its hardware

  Background:
    Given a fleet of:
      """
      - {name: cpu}
      - {name: l40s, accelerators: {model: L40S, count: 4}}
      - {name: h100, accelerators: {model: H100, count: 8}, taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
      """
    And a hardware profile "h100" of "nvidia.com/gpu=1..1" with scheduling:
      """
      type: Node
      node:
        nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
        tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      """

  @HWP-6 @HWP-7 @id:placement-1
  Scenario Outline: A <kind> lands on the H100 pool
    When I launch the <kind> "work" with profile "h100"
    Then the pod of the <kind> "work" runs on "h100"

    Examples:
      | kind                |
      | Notebook            |
      | InferenceService    |
      | LLMInferenceService |

  @GPU-1 @id:placement-2
  Scenario: The ninth notebook waits for one of eight GPUs
    When I launch 8 notebooks with profile "h100"
    Then exactly 8 of the Pod have {status: {phase: Running}}
    And the Node "h100-0" already has status {allocatable: {nvidia.com/gpu: "8"}}
    When I launch the Notebook "ninth" with profile "h100"
    Then the pod of the Notebook "ninth" is Pending saying "Insufficient nvidia.com/gpu"
    When I delete the Notebook "notebook-1"
    Then the pod of the Notebook "ninth" runs on "h100"

  @HWP-7 @id:placement-3
  Scenario: A profile without the toleration does not get onto tainted nodes
    Given a hardware profile "intolerant" with scheduling {type: Node, node: {nodeSelector: {nvidia.com/gpu.family: hopper}}}
    When I launch the Notebook "lab" with profile "intolerant"
    Then the pod of the Notebook "lab" is Pending saying "untolerated taint"

  @HWP-3 @simulator @id:placement-4
  Scenario: Pod validation refuses a GPU request that is not its limit
    When I launch the Notebook "lab" and pod {containers: [{name: lab, image: example.test/lab, resources: {requests: {nvidia.com/gpu: "1"}, limits: {nvidia.com/gpu: "4"}}}]}
    Then the pod of the Notebook "lab" is invalid saying "must be equal to nvidia.com/gpu limit"
    And the Notebook "lab" has condition "Ready" False with reason "InvalidPod"

  @GPU-1 @simulator @id:placement-5
  Scenario: A workbench's status says why it waits, and the default StorageClass binds its claim
    When I launch the Notebook "lab" and pod {containers: [{name: lab, image: example.test/lab}], volumes: [{name: home, persistentVolumeClaim: {claimName: home}}]}
    Then the Notebook "lab" has condition "Ready" False with reason "UnboundClaim" saying "there is no PersistentVolumeClaim home"
    When I create the PersistentVolumeClaim "home" with spec {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    Then the Notebook "lab" has condition "Ready" True

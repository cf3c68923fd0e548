@hardware @fleet @simulator @starts-modules
Feature: Hardware fails

  Background:
    Given a fleet of [{name: gpu, accelerators: {model: MI300X, count: 2}}]
    And a hardware profile "gpu" of "amd.com/gpu=1..1"

  @GPU-2 @GPU-9 @GPU-22 @id:faults-1
  Scenario: An unhealthy device is not handed out until the plugin restarts, and running pods stay
    Given I launch the Notebook "first" with profile "gpu"
    And the pod of the Notebook "first" runs
    When "gpu-0" loses a device
    Then the Node "gpu-0" has {metadata: {labels: {metricsexporter.amd.com.gpu.0.state: unhealthy}}, status: {capacity: {amd.com/gpu: "2"}, allocatable: {amd.com/gpu: "1"}}}
    And the target settles
    When I launch the Notebook "second" with profile "gpu"
    Then the pod of the Notebook "second" is Pending saying "Insufficient amd.com/gpu"
    And the pod of the Notebook "first" runs
    When "gpu-0" restarts its device plugin
    Then the pod of the Notebook "second" runs

  @GPU-3 @id:faults-2
  Scenario: A lost plugin takes the allocatable at once, and the capacity later
    Given the simulator's timers are short
    And I record field "status.capacity[amd.com/gpu]" of the Node "gpu-0"
    When "gpu" loses its device plugin
    Then the Node "gpu-0" already has status {allocatable: {amd.com/gpu: "0"}}
    And the recorded values begin with ["2", "0"]

  @GPU-4 @id:faults-3
  Scenario Outline: The kubelet rejects a bound pod when the node <fault>
    When "gpu-0" <fault>
    And I create the Pod "bound" with spec {nodeName: gpu-0, containers: [{name: main, image: example.test/job, resources: {limits: {amd.com/gpu: 2}}}]}
    Then the Pod "bound" has status {phase: Failed, reason: UnexpectedAdmissionError}
    And field "status.message" of the Pod "bound" includes "<cause>"

    Examples:
      | fault                   | cause                                                                               |
      | loses a device          | requested number of devices unavailable for amd.com/gpu. Requested: 2, Available: 1 |
      | loses its device plugin | no healthy devices present; cannot allocate unhealthy devices amd.com/gpu           |

  @GPU-16 @id:faults-4
  Scenario: A shared GPU can be limited to one unit per container
    Given I add the pools [{name: shared, accelerators: {model: T4, count: 1, timeSlicing: {replicas: 4, failRequestsGreaterThanOne: true}}}]
    When I create the Pod "greedy" with spec {containers: [{name: main, image: example.test/job, resources: {limits: {nvidia.com/gpu: 2}}}]}
    Then field "status.message" of the Pod "greedy" includes "maximum request size for shared resources is 1; found 2"

  @GPU-1 @id:faults-5
  Scenario Outline: A notebook moves to new nodes when its own <fault>
    Given I launch the Notebook "lab" with profile "gpu"
    And the pod of the Notebook "lab" runs on "gpu"
    When "gpu-0" <fault>
    And I add the pools [{name: spare, accelerators: {model: MI210, count: 1}}]
    Then the pod of the Notebook "lab" runs on "spare"

    Examples:
      | fault      |
      | is drained |
      | goes away  |

  @GPU-31 @id:faults-6
  Scenario: A node reports its new kernel, and keeps GPUs that need no Module
    When "gpu" boots kernel "5.14.0-427.68.1.el9_4.x86_64+rt"
    Then the Node "gpu-0" has:
      """
      metadata: {labels: {feature.node.kubernetes.io/kernel-version.full: 5.14.0-427.68.1.el9_4.x86_64_rt}}
      status: {nodeInfo: {kernelVersion: 5.14.0-427.68.1.el9_4.x86_64+rt}, allocatable: {amd.com/gpu: "2"}}
      """

  @GPU-1 @id:faults-7
  Scenario: A notebook whose image cannot be pulled starts once it can
    Given the image "example.test/notebook" fails to pull
    When I launch the Notebook "lab" with profile "gpu"
    Then the Pod has status {containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]}
    When the image "example.test/notebook" works
    Then the pod of the Notebook "lab" runs

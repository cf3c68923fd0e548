@hardware @fleet @simulator @starts-modules
Feature: Nodes advertise accelerators as the vendors' plugins do

  @id:accelerators-1
  Scenario Outline: A node with <case>
    Given a fleet of [{name: gpu, accelerators: <accelerators>}]
    Then the Node "gpu-0" already has {metadata: {labels: <labels>}, status: {capacity: <resources>, allocatable: <resources>}}

    @GPU-5 @GPU-6 @GPU-7 @GPU-8
    Examples:
      | case | accelerators          | resources             | labels                                                                                                                                                  |
      | T4s  | {model: T4, count: 2} | {nvidia.com/gpu: "2"} | {nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.memory: "15360", nvidia.com/gpu.present: "true", feature.node.kubernetes.io/pci-10de.present: "true"} |

    @GPU-10 @GPU-11 @GPU-12 @GPU-13 @GPU-14
    Examples:
      | case                           | accelerators                                                                                     | resources                                                                          | labels                                                                                                                        |
      | single MIG                     | {model: H100, count: 2, mig: {config: all-1g.10gb}}                                              | {nvidia.com/gpu: "14"}                                                             | {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3-MIG-1g.10gb, nvidia.com/gpu.count: "14", nvidia.com/mig.config.state: success} |
      | single MIG of several profiles | {model: H100, count: 2, mig: {config: all-balanced}}                                             | {nvidia.com/gpu: null}                                                             | {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3-MIG-INVALID, nvidia.com/gpu.count: "0"}                                        |
      | mixed MIG                      | {model: H200, count: 3, mig: {strategy: mixed, gpus: 2, instances: {1g.18gb+me: 1, 3g.71gb: 1}}} | {nvidia.com/gpu: "1", nvidia.com/mig-1g.18gb.me: "2", nvidia.com/mig-3g.71gb: "2"} | {nvidia.com/gpu.count: "3", nvidia.com/mig-3g.71gb.count: "2"}                                                                |

    @GPU-15
    Examples:
      | case                 | accelerators                                                               | resources                    | labels                                                                                                |
      | time-slicing         | {model: L40S, count: 2, timeSlicing: {replicas: 4}}                        | {nvidia.com/gpu: "8"}        | {nvidia.com/gpu.product: NVIDIA-L40S-SHARED, nvidia.com/gpu.count: "2", nvidia.com/gpu.replicas: "4"} |
      | renamed time-slicing | {model: L40S, count: 2, timeSlicing: {replicas: 4, renameByDefault: true}} | {nvidia.com/gpu.shared: "8"} | {nvidia.com/gpu.product: NVIDIA-L40S}                                                                 |

    @GPU-17 @GPU-18 @GPU-19 @GPU-20 @GPU-21
    Examples:
      | case                  | accelerators                                                                                 | resources                                       | labels                                                                                                        |
      | MI210s                | {model: MI210, count: 4}                                                                     | {amd.com/gpu: "4"}                              | {amd.com/gpu.device-id: 740f, beta.amd.com/gpu.cu-count.104: "4", feature.node.kubernetes.io/amd-gpu: "true"} |
      | partitioned MI300Xs   | {model: MI300X, count: 8, partitions: {styles: {cpx_nps4: 8}}}                               | {amd.com/gpu: "64"}                             | {amd.com/gpu.cu-count: "38", amd.com/gpu.compute-memory-partition: cpx_nps4}                                  |
      | MI300Xs in two styles | {model: MI300X, count: 8, partitions: {strategy: mixed, styles: {spx_nps1: 5, cpx_nps1: 3}}} | {amd.com/spx_nps1: "5", amd.com/cpx_nps1: "24"} | {amd.com/gpu.cu-count: null, amd.com/gpu.cu-count.38: "24"}                                                   |

    @GPU-25
    Examples:
      | case   | accelerators             | resources              | labels                                                |
      | Gaudis | {model: Gaudi, count: 8} | {habana.ai/gaudi: "8"} | {feature.node.kubernetes.io/pci-1da3.present: "true"} |

  @GPU-12 @id:accelerators-2
  Scenario: A profile can ask for a MIG instance
    Given the "nvidia" fleet
    And a hardware profile "slice" of "nvidia.com/mig-3g.40gb=1..1" with scheduling {type: Node, node: {tolerations: [{operator: Exists}]}}
    When I launch the Notebook "lab" with profile "slice"
    Then the pod of the Notebook "lab" runs on "a100"

  @GPU-27 @GPU-29 @id:accelerators-3
  Scenario: A DRA pool publishes a ResourceSlice, from which the scheduler serves a claim
    Given a fleet of [{name: cpu}, {name: dra, accelerators: {model: L40S, count: 1, dra: true}}]
    Then the Node "dra-0" already has status {capacity: {nvidia.com/gpu: null}}
    And the ResourceSlice has spec:
      """
      driver: gpu.nvidia.com
      nodeName: dra-0
      devices: [{name: gpu-0, attributes: {productName: {string: NVIDIA L40S}}, capacity: {memory: {value: 46068Mi}}}]
      """
    When I create the ResourceClaimTemplate "gpu" with spec {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}}
    And I launch the Notebook "lab" and pod {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}
    Then the pod of the Notebook "lab" runs on "dra"

  @GPU-29 @id:accelerators-4
  Scenario: A device that a DRA driver has withdrawn is not handed out until the driver restarts
    Given a fleet of [{name: dra, accelerators: {model: MI210, count: 1, dra: true}}]
    And I create the ResourceClaimTemplate "gpu" with spec {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.amd.com}}]}}}
    When "dra" loses a device
    Then the ResourceSlice has spec {driver: gpu.amd.com, devices: null}
    And the target settles
    When I launch the Notebook "lab" and pod {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}
    Then the pod of the Notebook "lab" is Pending saying "cannot allocate all claims"
    When "dra" restarts its device plugin
    Then the pod of the Notebook "lab" runs on "dra"

  @GPU-6 @id:accelerators-5
  Scenario Outline: A pod that asks for compute capability <major>.0 and for ephemeral storage lands on the <model>
    Given a fleet of [{name: other, accelerators: {model: L40S, count: 1}}, {name: gpu, accelerators: {model: <model>, count: 1}}]
    When I create the Pod "job" with spec:
      """
      nodeSelector: {nvidia.com/gpu.compute.major: "<major>", nvidia.com/gpu.compute.minor: "0"}
      containers: [{name: main, image: example.test/job, resources: {requests: {ephemeral-storage: 1Gi}}}]
      """
    Then the Pod "job" has {spec: {nodeName: gpu-0}, status: {phase: Running}}

    Examples:
      | model | major |
      | A100  | 8     |
      | H200  | 9     |

@hardware @injection @needs:reconciliation @starts-modules
Feature: A profile fills in a workload's resources

  @HWP-3 @lacks:limit-is-request @id:resources-1
  Scenario Outline: The default becomes the request and the maximum the limit, for a <kind>
    Given a hardware profile "small" of "cpu=2..4" and "memory=1024Mi..2Gi"
    When I dry-run launch the <kind> "work" with profile "small"
    Then field "<container>.resources" of the response equals {requests: {cpu: "2", memory: 1Gi}, limits: {cpu: "4", memory: 2Gi}}
    And the pod of the response is valid

    Examples:
      | kind                | container                           |
      | Notebook            | spec.template.spec.containers[work] |
      | InferenceService    | spec.predictor.model                |
      | LLMInferenceService | spec.template.containers[main]      |

  @HWP-3 @HWP-4 @lacks:limit-is-request @id:resources-2
  Scenario: The workload's own values win, even outside the profile's range, and init containers are left alone
    Given a hardware profile "small" of "cpu=2..4" and "memory=1Gi..2Gi"
    When I dry-run launch the Notebook "lab" with profile "small" and pod:
      """
      initContainers: [{name: setup, image: example.test/setup}]
      containers: [{name: lab, image: example.test/lab, resources: {requests: {cpu: 100m}, limits: {memory: 64Gi}}}]
      """
    Then field "spec.template.spec.containers[lab].resources" of the response equals {requests: {cpu: 100m, memory: 1Gi}, limits: {cpu: "4", memory: 64Gi}}
    And field "spec.template.spec.initContainers[setup].resources" of the response equals null

  @HWP-3 @lacks:limit-is-request @id:resources-3
  Scenario: With no maximum there is no limit
    Given a hardware profile "small" of "cpu=500m"
    When I dry-run launch the Notebook "lab" with profile "small"
    Then field "spec.template.spec.containers[lab].resources" of the response equals {requests: {cpu: 500m}, limits: {}}

  @HWP-4 @id:resources-4
  Scenario: A disabled profile is injected all the same
    Given a hardware profile "small" of "cpu=1..1"
    And I patch the HardwareProfile "small" with {metadata: {annotations: {opendatahub.io/disabled: "true"}}}
    When I dry-run launch the Notebook "lab" with profile "small"
    Then field "spec.template.spec.containers[lab].resources.requests.cpu" of the response equals "1"

  @HWP-3 @defect:BUG-5 @id:resources-5
  Scenario Outline: The pod is valid with <case>
    Given a hardware profile "p" of "<resource>"
    When I dry-run launch the Notebook "lab" with profile "p" and pod {containers: [{name: lab, image: example.test/lab, resources: <own>}]}
    Then field "spec.template.spec.containers[lab].resources.<injected>" of the response differs from null
    And the pod of the response is valid

    Examples:
      | case                        | resource            | own                    | injected |
      | a range of GPUs             | nvidia.com/gpu=1..4 | {}                     | requests |
      | GPUs and no maximum         | nvidia.com/gpu=1    | {}                     | requests |
      | a request above the maximum | cpu=2..4            | {requests: {cpu: "8"}} | limits   |

  @HWP-3 @defect:BUG-20 @id:resources-6
  Scenario: A sidecar gets no GPU
    Given a hardware profile "gpu" of "nvidia.com/gpu=1..1"
    When I dry-run launch the Notebook "lab" with profile "gpu" and pod {containers: [{name: lab, image: example.test/lab}, {name: proxy, image: example.test/proxy}]}
    Then field "spec.template.spec.containers[lab].resources.requests" of the response equals {nvidia.com/gpu: "1"}
    And field "spec.template.spec.containers[proxy].resources.requests" of the response equals null

  @HWP-3 @defect:BUG-5 @id:resources-7
  Scenario: The pod is valid with a limit below the profile's default
    Given a hardware profile "p" of "cpu=2..4"
    When I dry-run launch the Notebook "lab" with profile "p" and pod {containers: [{name: lab, image: example.test/lab, resources: {limits: {cpu: "1"}}}]}
    Then field "spec.template.spec.containers[lab].resources.requests" of the response differs from null
    And the pod of the response is valid

  @HWP-13 @needs:extended-limit-is-request @id:resources-8
  Scenario Outline: A GPU's limit is its request, when that is <whose>
    Given a hardware profile "gpu" of "nvidia.com/gpu=1..4"
    When I dry-run launch the Notebook "lab" with profile "gpu" and pod {containers: [{name: lab, image: example.test/lab, resources: <own>}]}
    Then field "spec.template.spec.containers[lab].resources.limits" of the response equals {nvidia.com/gpu: "<limit>"}

    Examples:
      | whose         | own                               | limit |
      | the profile's | {}                                | 1     |
      | the user's    | {requests: {nvidia.com/gpu: "2"}} | 2     |

  @HWP-13 @needs:limit-is-request @id:resources-9
  Scenario Outline: The default becomes both the request and the limit, for a <kind>
    Given a hardware profile "small" of "cpu=2..4" and "memory=1024Mi"
    When I dry-run launch the <kind> "work" with profile "small"
    Then field "<container>.resources" of the response equals {requests: {cpu: "2", memory: 1Gi}, limits: {cpu: "2", memory: 1Gi}}

    Examples:
      | kind                | container                           |
      | Notebook            | spec.template.spec.containers[work] |
      | InferenceService    | spec.predictor.model                |
      | LLMInferenceService | spec.template.containers[main]      |

  @HWP-4 @HWP-13 @needs:limit-is-request @id:resources-10
  Scenario: The workload's own request becomes its limit, and its own limit stays
    Given a hardware profile "small" of "cpu=2..4" and "memory=1Gi..2Gi"
    When I dry-run launch the Notebook "lab" with profile "small" and pod:
      """
      containers: [{name: lab, image: example.test/lab, resources: {requests: {cpu: 100m}, limits: {memory: 64Gi}}}]
      """
    Then field "spec.template.spec.containers[lab].resources" of the response equals {requests: {cpu: 100m, memory: 1Gi}, limits: {cpu: 100m, memory: 64Gi}}

  @HWP-14 @needs:main-container-only @id:resources-11
  Scenario: A notebook with several containers and none of its own name gets a warning in place of the profile
    Given a hardware profile "small" of "cpu=1..1" with scheduling {type: Node, node: {nodeSelector: {pool: small}}}
    When I dry-run launch the Notebook "lab" with profile "small" and pod {containers: [{name: a, image: example.test/a}, {name: b, image: example.test/b}]}
    Then it warns "no matching main container found in Notebook"
    And field "spec.template.spec.containers[a].resources" of the response equals null
    And field "spec.template.spec.nodeSelector" of the response equals null

  @HWP-14 @id:resources-12
  Scenario: A notebook's only container gets the profile, whatever its name
    Given a hardware profile "small" of "cpu=1..1"
    When I dry-run launch the Notebook "lab" with profile "small" and pod {containers: [{name: other, image: example.test/lab}]}
    Then field "spec.template.spec.containers[other].resources.requests" of the response equals {cpu: "1"}

  @HWP-14 @needs:main-container-only @id:resources-13
  Scenario: An LLMInferenceService with no container named main gets an event in place of the profile
    Given a hardware profile "small" of "cpu=1..1"
    When I launch the LLMInferenceService "llm" with profile "small" and pod {containers: [{name: server, image: example.test/server}]}
    Then field "spec.template.containers[server].resources.requests" of the response equals null
    And the Event "llm.hwp-container-name-mismatch" has {type: Warning, reason: ContainerNameMismatch, involvedObject: {name: llm}}

  @HWP-3 @needs:llm-v1alpha2 @id:resources-14
  Scenario: An LLMInferenceService gets its profile through v1alpha2 too
    Given a hardware profile "small" of "cpu=1..1"
    When I dry-run create the v1alpha2 LLMInferenceService "llm" with:
      """
      metadata: {annotations: {opendatahub.io/hardware-profile-name: small}}
      spec: {model: {uri: "hf://example/tiny"}, labels: {team: a}}
      """
    Then field "spec.template.containers[main].resources.requests" of the response equals {cpu: "1"}

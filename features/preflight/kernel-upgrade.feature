@preflight @hardware @starts-modules
Feature: Preflight foretells what a kernel upgrade costs

  @GPU-23 @PFV-8 @PFV-22 @lacks:preflight-pulls @id:kernel-upgrade-1
  Scenario: An upgrade against preflight's advice loses the GPUs, until there is a driver
    Given a driver image "old" for kernel "$(kernel)"
    And a Module "amd" with {kernelMappings: [{regexp: el9_6, containerImage: $(old)}]}
    And a fleet of [{name: mi300x, module: $(namespace)/amd, accelerators: {model: MI300X, count: 8}}]
    And a hardware profile "gpu" of "amd.com/gpu=1..1"
    And the Node "mi300x-0" has {metadata: {labels: {kmm.node.kubernetes.io/$(namespace).amd.ready: ""}}, status: {allocatable: {amd.com/gpu: "8"}}}

    When I run preflight for kernel "5.14.0-570.83.1.el9_6.x86_64"
    Then preflight does not verify "amd" saying "does not contain kernel module for kernel 5.14.0-570.83.1.el9_6.x86_64"

    When "mi300x" boots kernel "5.14.0-570.83.1.el9_6.x86_64"
    Then the Node "mi300x-0" has {metadata: {labels: {kmm.node.kubernetes.io/$(namespace).amd.ready: null}}, status: {allocatable: {amd.com/gpu: "0"}}}
    And the target settles
    When I launch the Notebook "lab" with profile "gpu"
    Then the pod of the Notebook "lab" is Pending saying "Insufficient amd.com/gpu"

    Given a driver image "new" for kernel "5.14.0-570.83.1.el9_6.x86_64"
    And a Module "amd" with {kernelMappings: [{regexp: el9_6, containerImage: $(new)}]}
    Then preflight verifies "amd" saying "image accessible and verified"
    And the pod of the Notebook "lab" runs on "mi300x"

  @GPU-23 @PFV-44 @needs:preflight-pulls @id:kernel-upgrade-2
  Scenario: An image that exists passes preflight, and still costs the GPUs if it is for another kernel
    Given a driver image "old" for kernel "$(kernel)"
    And a Module "amd" with {kernelMappings: [{regexp: el9_6, containerImage: $(old)}]}
    And a fleet of [{name: mi300x, module: $(namespace)/amd, accelerators: {model: MI300X, count: 8}}]
    And the Node "mi300x-0" has status {allocatable: {amd.com/gpu: "8"}}
    When I run preflight for kernel "5.14.0-570.83.1.el9_6.x86_64"
    Then preflight verifies "amd"
    When "mi300x" boots kernel "5.14.0-570.83.1.el9_6.x86_64"
    Then the Node "mi300x-0" has status {allocatable: {amd.com/gpu: "0"}}

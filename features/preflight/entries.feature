@preflight @lacks:preflight-pulls
Feature: A PreflightValidation has one entry per Module

  @PFV-8 @PFV-9 @PFV-10 @PFV-11 @PFV-17 @id:entries-1
  Scenario: Entries come and go with the Modules of every namespace, and keep their order
    Given I run preflight for kernel "$(kernel)"
    And a Module "zebra" with {kernelMappings: [{literal: none}]}
    Then preflight does not verify "zebra"
    When I create the Namespace "team-a"
    And I create the Module "apple" in "team-a" with spec {selector: {node: none}, moduleLoader: {container: {modprobe: {moduleName: x}, kernelMappings: [{literal: none, containerImage: ""}]}}}
    Then the PreflightValidation "preflight" has status {modules: [{name: zebra}, {name: apple, namespace: team-a}]}
    When I delete the Module "zebra"
    And I delete the Module "apple" in "team-a"
    Then field "status.modules" of the PreflightValidation "preflight" equals null

  @PFV-9 @id:entries-2
  Scenario: A Module that is being deleted loses its entry
    Given a Module "amd" with {kernelMappings: [{literal: none}]}
    And I patch the Module "amd" with {metadata: {finalizers: [example.test/hold]}}
    And I run preflight for kernel "$(kernel)"
    And preflight does not verify "amd"
    When I delete the Module "amd"
    Then field "status.modules" of the PreflightValidation "preflight" equals null

  @PFV-10 @PFV-13 @PFV-14 @id:entries-3
  Scenario: An entry passes through each stage that applies, and then rests
    Given a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: "127.0.0.1:1/driver:1", build: {dockerfileConfigMap: {name: absent}}}]}
    And I record field "status.modules[amd].verificationStage" of the PreflightValidation "preflight"
    When I run preflight for kernel "$(kernel)"
    Then the recorded values begin with [Image, Build, Requeued]

  @PFV-12 @id:entries-4
  Scenario: A verified Module is not checked again
    Given a driver image "driver"
    And a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: $(driver)}]}
    And I run preflight for kernel "$(kernel)"
    And preflight verifies "amd"
    When a Module "amd" with {kernelMappings: [{literal: none}]}
    Then preflight still verifies "amd"

  @PFV-12 @defect:D4 @id:entries-5
  Scenario: A Module is checked again for a new kernel
    Given a driver image "driver"
    And a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: $(driver)}]}
    And I run preflight for kernel "$(kernel)"
    And preflight verifies "amd"
    When I run preflight for kernel "6.1.0"
    Then preflight does not verify "amd"

  @PFV-8 @PFV-15 @id:entries-6
  Scenario: A pushed image starts no pass, and the next pass renews the entry's time
    Given an unpushed driver image "driver"
    And a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: $(driver)}]}
    And I run preflight for kernel "$(kernel)"
    And preflight does not verify "amd"
    And the target settles
    And I remember field "status.modules[amd].lastTransitionTime" of the PreflightValidation "preflight" as "then"
    When the driver image "driver" is pushed
    And the clock reaches the next second
    Then preflight still does not verify "amd"
    When I patch the Module "amd" with spec {selector: {zone: a}}
    Then preflight verifies "amd"
    And field "status.modules[amd].lastTransitionTime" of the PreflightValidation "preflight" differs from $(then)

  @PFV-16 @slow @id:entries-7
  Scenario: An unverified Module is checked again after a pause
    Given the simulator's timers are short
    And I allow 200 seconds for each expectation
    And an unpushed driver image "driver"
    And a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: $(driver)}]}
    And I run preflight for kernel "$(kernel)"
    And preflight does not verify "amd"
    When the driver image "driver" is pushed
    Then preflight verifies "amd"

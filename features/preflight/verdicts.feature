@preflight @needs:preflight-pulls
Feature: Each Module gets Success, Failure or InProgress

  @PFV-43 @PFV-44 @id:verdicts-1
  Scenario: An entry is InProgress until its image has been pulled
    Given a driver image "driver"
    And a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: $(driver)}]}
    And I record field "status.modules[amd].verificationStatus" of the PreflightValidation "preflight"
    When I run preflight for kernel "$(kernel)"
    Then the recorded values begin with [InProgress, Success]
    And preflight verifies "amd" saying "verified image exists"

  @PFV-9 @PFV-11 @PFV-45 @id:verdicts-2
  Scenario: Modules of every namespace get their entries in turn, and fail without a mapping
    Given I run preflight for kernel "$(kernel)"
    And a Module "zebra" with {kernelMappings: [{literal: none}]}
    Then preflight does not verify "zebra" saying "mapping not found"
    When I create the Namespace "team-a"
    And I create the Module "apple" in "team-a" with spec {selector: {node: none}, moduleLoader: {container: {modprobe: {moduleName: x}, kernelMappings: [{literal: none, containerImage: ""}]}}}
    Then the PreflightValidation "preflight" has status {modules: [{name: zebra}, {name: apple, namespace: team-a}]}

  @PFV-46 @id:verdicts-3
  Scenario: A verdict follows the kernel and the Module
    Given a driver image "driver"
    And a Module "amd" with {kernelMappings: [{literal: 6.1.0, containerImage: $(driver)}]}
    And I run preflight for kernel "6.1.0"
    And preflight verifies "amd"
    When I run preflight for kernel "6.2.0"
    Then preflight does not verify "amd" saying "mapping not found"
    When a Module "amd" with {kernelMappings: [{literal: 6.2.0, containerImage: $(driver)}]}
    Then preflight verifies "amd"

  @PFV-10 @defect:D7 @id:verdicts-4
  Scenario: A deleted Module loses its verdict
    Given a Module "amd" with {kernelMappings: [{literal: none}]}
    And I run preflight for kernel "$(kernel)"
    And preflight does not verify "amd"
    When I delete the Module "amd"
    Then field "status.modules" of the PreflightValidation "preflight" equals null

  @PFV-47 @needs:in-tree-modules @id:verdicts-5
  Scenario: A Module needs no moduleLoader
    When I dry-run create the Module "in-tree" with spec {selector: {node: none}, devicePlugin: {container: {image: "plugin:1"}}}
    Then it is admitted

  @PFV-48 @needs:in-tree-modules @defect:D8 @id:verdicts-6
  Scenario Outline: A Module with <case> does not hold up the others
    Given I create the Module "odd" with spec <spec>
    And a Module "amd" with {kernelMappings: [{literal: none}]}
    And the target settles
    When I run preflight for kernel "$(kernel)"
    Then preflight does not verify "amd" saying "mapping not found"

    Examples:
      | case                 | spec                                                                                                                                                      |
      | no moduleLoader      | {selector: {node: none}}                                                                                                                                  |
      | an unclosed variable | {selector: {node: none}, moduleLoader: {container: {modprobe: {moduleName: x}, kernelMappings: [{regexp: ".*", containerImage: "driver:${KERNEL_X"}]}}} |

  @PFV-49 @defect:D9 @id:verdicts-7
  Scenario: Two validations each get their own verdict
    Given a driver image "first" for kernel "6.1.0"
    And a driver image "second" for kernel "6.2.0"
    And a Module "amd" with {kernelMappings: [{literal: 6.1.0, containerImage: $(first)}, {literal: 6.2.0, containerImage: $(second)}]}
    And I create the PreflightValidation "earlier" with spec {kernelVersion: 6.1.0}
    And the PreflightValidation "earlier" has status {modules: [{verificationStatus: Success}]}
    When I run preflight for kernel "6.2.0"
    Then preflight verifies "amd"

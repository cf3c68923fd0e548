@preflight @conversion
Feature: A PreflightValidation reads the same through v1beta1 and v1beta2

  @PFV-36 @id:preflight-versions-1
  Scenario: v1beta1 warns that it is deprecated, and always spells out pushBuiltImage
    Given I create the v1beta2 PreflightValidation "preflight" with spec {kernelVersion: 6.1.0}
    When I read the v1beta1 PreflightValidation "preflight"
    Then it warns "kmm.sigs.x-k8s.io/v1beta1 PreflightValidation is deprecated"
    And field "spec" of the response equals {kernelVersion: 6.1.0, pushBuiltImage: false}

  @PFV-37 @PFV-42 @lacks:preflight-pulls @id:preflight-versions-2
  Scenario: v1beta1 keys each entry twice
    Given a Module "amd" with {kernelMappings: [{literal: none}]}
    When I run preflight for kernel "6.1.0"
    Then the v1beta1 PreflightValidation "preflight" has status:
      """
      crStatuses:
        amd: {verificationStatus: "False", verificationStage: Requeued}
        $(namespace)/amd: {verificationStatus: "False", verificationStage: Requeued}
      """

  @PFV-38 @lacks:preflight-pulls @id:preflight-versions-3
  Scenario: A v1beta1 key is cut at its first slash
    Given I create the v1beta2 PreflightValidation "preflight" with spec {kernelVersion: 6.1.0}
    And the target settles
    When I patch the v1beta1 PreflightValidation "preflight" with status:
      """
      crStatuses: {a/b/c: {verificationStatus: "True", verificationStage: Done, lastTransitionTime: "2026-01-01T00:00:00Z"}}
      """
    Then the v1beta2 PreflightValidation "preflight" already has status {modules: [{namespace: a, name: b/c, verificationStage: Done}]}

  @PFV-39 @PFV-40 @defect:D3 @id:preflight-versions-4
  Scenario: A write through v1beta1 keeps every entry
    Given the Modules "a", "b", "c", "d", "e", "f", "g" and "h" with {kernelMappings: [{literal: none}]}
    And I run preflight for kernel "6.1.0"
    And preflight does not verify "a", "b", "c", "d", "e", "f", "g" and "h"
    And the target settles
    When a v1beta1 client labels the PreflightValidation "preflight"
    And a v1beta1 client labels the PreflightValidation "preflight"
    # The answer is judged first, since any later pass would bring lost entries back.
    Then the response has status {crStatuses: {a: {}, b: {}, c: {}, d: {}, e: {}, f: {}, g: {}, h: {}}}
    And preflight still does not verify "a", "b", "c", "d", "e", "f", "g" and "h"

  @PFV-37 @needs:preflight-pulls @id:preflight-versions-5
  Scenario: v1beta1 has the same three verdicts as v1beta2
    Given a Module "amd" with {kernelMappings: [{literal: none}]}
    When I run preflight for kernel "6.1.0"
    Then the v1beta1 PreflightValidation "preflight" has status:
      """
      crStatuses:
        amd: {verificationStatus: Failure, verificationStage: Done}
        $(namespace)/amd: {verificationStatus: Failure, verificationStage: Done}
      """

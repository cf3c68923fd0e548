@preflight
Feature: A PreflightValidationOCP runs a PreflightValidation

  Background:
    Given KMM is OpenShift's build

  @PFV-56 @PFV-57 @needs:preflight-ocp-kernel @id:preflight-ocp-1
  Scenario: It passes its kernel on, and shows the verdicts in both versions
    Given a driver image "driver"
    And a Module "amd" with {kernelMappings: [{literal: 6.1.0, containerImage: $(driver)}]}
    When I create the PreflightValidationOCP "preflight" with spec {kernelVersion: 6.1.0, dtkImage: "example.test/dtk:1", pushBuiltImage: true}
    Then the PreflightValidation "preflight" has:
      """
      metadata: {ownerReferences: [{kind: PreflightValidationOCP, name: preflight, controller: true}]}
      spec: {kernelVersion: 6.1.0, pushBuiltImage: true}
      """
    And the PreflightValidationOCP "preflight" has status {modules: [{name: amd, verificationStatus: Success, verificationStage: Done}]}
    And the v1beta1 PreflightValidationOCP "preflight" has status {crStatuses: {$(namespace)/amd: {verificationStatus: Success}}}
    When I patch the PreflightValidationOCP "preflight" with spec {kernelVersion: 6.2.0}
    Then the PreflightValidationOCP "preflight" has status {modules: [{verificationStatus: Failure, statusReason: mapping not found}]}

  @PFV-50 @PFV-57 @needs:preflight-ocp-kernel @needs:kernel-version-webhook @id:preflight-ocp-2
  Scenario Outline: It is refused with <case>
    When I dry-run create the <version> PreflightValidationOCP "preflight" with spec <spec>
    Then it is refused saying "<message>"

    Examples:
      | case                    | version | spec                                              | message                            |
      | no kernel               | v1beta2 | {pushBuiltImage: true}                            | spec.kernelVersion: Required value |
      | a release image         | v1beta2 | {kernelVersion: 6.1.0, releaseImage: "release:1"} | unknown field                      |
      | a kernel of two fields  | v1beta1 | {kernelVersion: "6.1"}                            | invalid kernelVersion 6.1          |

  # This was written from the source of OpenShift's KMM 2.1, and has not been run on it.
  @PFV-56 @PFV-58 @lacks:preflight-ocp-kernel @provisional @id:preflight-ocp-3
  Scenario Outline: It finds the <case> kernel in a release image
    Given a driver image "toolkit" with:
      """
      layers: [[etc/driver-toolkit-release.json]]
      contents:
        etc/driver-toolkit-release.json: '{"KERNEL_VERSION": "6.1.0", "RT_KERNEL_VERSION": "6.1.0+rt", "RHEL_VERSION": "9.6"}'
      """
    And a driver image "payload" with:
      """
      layers: [[release-manifests/image-references]]
      contents:
        release-manifests/image-references: '{"spec": {"tags": [{"name": "driver-toolkit", "from": {"name": "$(toolkit)"}}]}}'
      """
    And a Module "amd" with {kernelMappings: [{literal: none}]}
    When I create the v1beta1 PreflightValidationOCP "preflight" with spec {releaseImage: $(payload), useRTKernel: <realTime>}
    Then the PreflightValidation "preflight" has spec {kernelVersion: <kernel>}
    And the PreflightValidationOCP "preflight" has status {modules: [{name: amd, verificationStatus: "False", verificationStage: Requeued}]}

    Examples:
      | case      | realTime | kernel   |
      | usual     | false    | 6.1.0    |
      | real-time | true     | 6.1.0+rt |

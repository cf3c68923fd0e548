@preflight @needs:preflight-pulls
Feature: Preflight asks a pod to pull the image

  @PFV-44 @id:pulls-1
  Scenario: Any image that can be pulled is verified, whatever is in it
    Given a driver image "empty" with {layers: [[etc/release]]}
    And a driver image "indexed" with {index: oci, compression: zstd}
    And a Module "empty" with {kernelMappings: [{regexp: ".*", containerImage: $(empty)}]}
    And a Module "indexed" with {kernelMappings: [{regexp: ".*", containerImage: $(indexed)}]}
    And a Module "tagged" with {kernelMappings: [{regexp: ".*", containerImage: "$(registry)/$(unique)/empty:latest"}]}
    When I run preflight for kernel "6.1.0"
    Then preflight verifies "empty", "indexed" and "tagged"
    And the Pod is absent

  @PFV-1 @PFV-4 @PFV-5 @PFV-6 @PFV-51 @id:pulls-2
  Scenario Outline: The pull pod has <case>
    Given a Module "amd" with:
      """
      containerImage: "127.0.0.1:1/${MOD_NAME}:${KERNEL_XYZ}_${KERNEL_FULL_VERSION}"
      kernelMappings:
      - {literal: 6.1.0, containerImage: "127.0.0.1:1/prefix:1"}
      - {regexp: el9}
      - {literal: 6.1.0-1.el9+rt, containerImage: "127.0.0.1:1/literal:1"}
      """
    And I patch the Module "amd" with spec {imageRepoSecret: {name: login}}
    And the target settles
    And I record field "<field>" of the Pod labelled "kmm.node.kubernetes.io/image-owner=amd-preflight"
    When I run preflight for kernel "6.1.0-1.el9+rt"
    Then the recorded values begin with [<value>]

    Examples:
      | case                                                    | field                         | value                                  |
      | the first mapping's image, with its variables filled in | spec.containers[puller].image | "127.0.0.1:1/amd:6.1.0_6.1.0-1.el9_rt" |
      | the Module's pull Secret                                | spec.imagePullSecrets         | [{name: login}]                        |

  @PFV-52 @defect:D6 @id:pulls-3
  Scenario: A Module whose image does not exist fails
    # The other Module shows that pulls work at all, so that the defect excuses no wider fault.
    Given a driver image "pushed"
    And a Module "other" with {kernelMappings: [{regexp: ".*", containerImage: $(pushed)}]}
    And I run preflight for kernel "$(kernel)"
    And preflight verifies "other"
    And an unpushed driver image "driver"
    When a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: $(driver)}]}
    Then preflight does not verify "amd" saying "verified image does not exist"

  @PFV-46 @id:pulls-4
  Scenario: Another image takes the place of one that cannot be pulled
    Given a driver image "foreign" with {index: docker, architecture: s390x}
    And a driver image "driver"
    And a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: $(foreign)}]}
    And I run preflight for kernel "$(kernel)"
    And the PreflightValidation "preflight" has status {modules: [{name: amd}]}
    And the target settles
    Then field "status.modules[amd].verificationStatus" of the PreflightValidation "preflight" still differs from Success
    When a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: $(driver)}]}
    Then preflight verifies "amd"
    And the Pod is absent

@preflight @lacks:preflight-pulls
Feature: Preflight signs a driver

  Background:
    Given I create the Secret "private" with {stringData: {key: not a real key}}
    And I create the Secret "public" with {stringData: {cert: not a real certificate}}

  @PFV-13 @PFV-18 @PFV-29 @id:signing-1
  Scenario: Signing follows the build, and takes the image that it pushed
    Given I create the ConfigMap "recipe" with {data: {dockerfile: FROM scratch}}
    And a Module "amd" with:
      """
      containerImage: "127.0.0.1:1/driver:1"
      build: {dockerfileConfigMap: {name: recipe}}
      sign: {keySecret: {name: private}, certSecret: {name: public}, filesToSign: [/opt/amdgpu.ko]}
      kernelMappings: [{regexp: ".*"}]
      """
    When I run preflight for kernel "$(kernel)" and push what it builds
    Then field "spec.containers[kaniko].args" of the Pod labelled "kmm.node.kubernetes.io/pod-type=build" includes 127.0.0.1:1/driver:1_$(namespace)_amd_kmm_unsigned
    And the Pod labelled "kmm.node.kubernetes.io/pod-type=sign" is already absent
    When I patch the Pod labelled "kmm.node.kubernetes.io/pod-type=build" with status {phase: Succeeded}
    Then preflight does not verify "amd" saying "Waiting for sign verification"
    And field "metadata.annotations.dockerfile" of the Pod labelled "kmm.node.kubernetes.io/pod-type=sign" includes 127.0.0.1:1/driver:1_$(namespace)_amd_kmm_unsigned
    When I patch the Pod labelled "kmm.node.kubernetes.io/pod-type=sign" with status {phase: Succeeded}
    Then preflight verifies "amd" saying "(sign completes and image pushed)"

  @PFV-6 @PFV-26 @id:signing-2
  Scenario: Without a build, the unsigned image is signed, with the kernel's variables filled in
    Given a Module "amd" with:
      """
      containerImage: "127.0.0.1:1/driver:1"
      sign: {unsignedImage: "example.test/unsigned:${KERNEL_XYZ}", keySecret: {name: private}, certSecret: {name: public}}
      kernelMappings: [{regexp: ".*"}]
      """
    When I run preflight for kernel "6.1.0"
    Then the Pod has {metadata: {generateName: amd-sign-}, spec: {containers: [{args: [-no-push]}]}}
    And field "metadata.annotations.dockerfile" of the Pod includes example.test/unsigned:6.1.0

  @PFV-19 @id:signing-3
  Scenario Outline: Signing cannot start with <case>
    Given a Module "amd" with {containerImage: "127.0.0.1:1/driver:1", sign: <sign>, kernelMappings: [{regexp: ".*"}]}
    When I run preflight for kernel "6.1.0"
    Then preflight does not verify "amd" saying "Failed to verify signing for module amd, kernel version 6.1.0, error could not make Pod template: "
    And preflight does not verify "amd" saying "<error>"

    Examples:
      | case                               | sign                                                                            | error                                                                                     |
      | nothing to sign                    | {keySecret: {name: absent}, certSecret: {name: absent}}                         | no image to sign given                                                                    |
      | no key                             | {unsignedImage: "a:1", keySecret: {name: absent}, certSecret: {name: gone}}     | failed to get private secret absent for signing: failed to get Secret $(namespace)/absent |
      | a Secret that holds no certificate | {unsignedImage: "a:1", keySecret: {name: private}, certSecret: {name: private}} | invalid Secret $(namespace)/private format, cert key is missing                           |

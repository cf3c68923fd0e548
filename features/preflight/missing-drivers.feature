@preflight @needs:preflight-pulls
Feature: Preflight builds and signs an image that cannot be pulled

  Background:
    Given I create the ConfigMap "recipe" with {data: {dockerfile: FROM scratch}}
    And I create the Secret "private" with {stringData: {key: not a real key}}
    And I create the Secret "public" with {stringData: {cert: not a real certificate}}

  @PFV-53 @PFV-54 @id:missing-drivers-1
  Scenario: A build follows the failed pull, and verifies the Module
    Given a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: "127.0.0.1:1/driver:1", build: {dockerfileConfigMap: {name: recipe}}}]}
    When I run preflight for kernel "6.1.0+rt"
    Then the Pod labelled "kmm.node.kubernetes.io/resource-type=BuildImage" has:
      """
      metadata:
        generateName: amd-preflight-build-
        labels: {kmm.node.kubernetes.io/module.name: amd-preflight, kmm.node.kubernetes.io/target-kernel: 6.1.0_rt}
      spec: {nodeSelector: null}
      """
    And field "spec.containers[kaniko].args" of the Pod labelled "kmm.node.kubernetes.io/resource-type" includes --no-push
    And field "spec.containers[kaniko].args" of the Pod labelled "kmm.node.kubernetes.io/resource-type" includes MOD_NAME=amd-preflight
    And preflight waits for "amd"
    When the Pod labelled "kmm.node.kubernetes.io/resource-type=BuildImage" succeeds
    Then preflight verifies "amd" saying "verified image exists"
    And the Pod is absent

  @PFV-53 @id:missing-drivers-2
  Scenario: An image that exists is not built
    Given a driver image "driver"
    And a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: $(driver), build: {dockerfileConfigMap: {name: recipe}}}]}
    When I run preflight for kernel "$(kernel)"
    Then preflight verifies "amd"
    And the Pod labelled "kmm.node.kubernetes.io/resource-type" is still absent

  @PFV-55 @id:missing-drivers-3
  Scenario: A failed build fails the Module, and is tried again once its pod is deleted
    Given a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: "127.0.0.1:1/driver:1", build: {dockerfileConfigMap: {name: recipe}}}]}
    And I run preflight for kernel "$(kernel)"
    When the Pod labelled "kmm.node.kubernetes.io/resource-type=BuildImage" fails
    Then preflight does not verify "amd" saying "verified image does not exist and build/sign failed"
    When I delete the Pod labelled "kmm.node.kubernetes.io/resource-type=BuildImage"
    And the Pod labelled "kmm.node.kubernetes.io/resource-type=BuildImage" has status {phase: Running}
    And the Pod labelled "kmm.node.kubernetes.io/resource-type=BuildImage" succeeds
    Then preflight verifies "amd"

  @PFV-29 @PFV-53 @id:missing-drivers-4
  Scenario: The signing takes the image that the build has pushed
    Given a Module "amd" with:
      """
      containerImage: "127.0.0.1:1/driver:1"
      build: {dockerfileConfigMap: {name: recipe}}
      sign: {keySecret: {name: private}, certSecret: {name: public}, filesToSign: [/opt/amdgpu.ko]}
      kernelMappings: [{regexp: ".*"}]
      """
    When I run preflight for kernel "$(kernel)" and push what it builds
    Then field "spec.containers[kaniko].args" of the Pod labelled "kmm.node.kubernetes.io/resource-type=BuildImage" includes 127.0.0.1:1/driver:1_$(namespace)_amd-preflight_kmm_unsigned
    When the Pod labelled "kmm.node.kubernetes.io/resource-type=BuildImage" succeeds
    Then field "metadata.annotations.dockerfile" of the Pod labelled "kmm.node.kubernetes.io/resource-type=SignImage" includes 127.0.0.1:1/driver:1_$(namespace)_amd-preflight_kmm_unsigned
    And preflight waits for "amd"
    When the Pod labelled "kmm.node.kubernetes.io/resource-type=SignImage" succeeds
    Then preflight verifies "amd"

  @PFV-55 @id:missing-drivers-5
  Scenario: A failed signing fails the Module
    Given a Module "amd" with:
      """
      containerImage: "127.0.0.1:1/driver:1"
      sign: {unsignedImage: "example.test/unsigned:1", keySecret: {name: private}, certSecret: {name: public}, filesToSign: [/opt/amdgpu.ko]}
      kernelMappings: [{regexp: ".*"}]
      """
    When I run preflight for kernel "$(kernel)"
    And the Pod labelled "kmm.node.kubernetes.io/resource-type=SignImage" fails
    Then preflight does not verify "amd" saying "build/sign failed"

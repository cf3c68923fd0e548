@preflight @lacks:preflight-pulls
Feature: Preflight builds a driver that has no image yet

  Background:
    Given I create the ConfigMap "recipe" with {data: {dockerfile: FROM scratch}}
    And a Module "amd" with:
      """
      containerImage: "127.0.0.1:1/driver:${KERNEL_XYZ}"
      registryTLS: {insecure: true}
      build:
        dockerfileConfigMap: {name: overridden}
        selector: {kubernetes.io/os: linux}
        buildArgs: [{name: MOD_NAME, value: mine}, {name: LEVEL, value: "1"}]
      kernelMappings:
      - {regexp: ".*", build: {dockerfileConfigMap: {name: recipe}, buildArgs: [{name: LEVEL, value: "2"}]}}
      """

  @PFV-26 @PFV-27 @PFV-28 @PFV-4 @id:builds-1
  Scenario: The build pod is owned, labelled and given its arguments
    When I run preflight for kernel "6.1.0+rt"
    Then preflight does not verify "amd" saying "Waiting for build verification"
    And the Pod labelled "kmm.node.kubernetes.io/pod-type=build" has:
      """
      metadata:
        generateName: amd-build-
        ownerReferences: [{kind: PreflightValidation, controller: true}]
        finalizers: [kmm.node.kubernetes.io/gc-delay, kmm.node.kubernetes.io/job-event-finalizer]
        labels: {kmm.node.kubernetes.io/module.name: amd, kmm.node.kubernetes.io/target-kernel: 6.1.0_rt, app.kubernetes.io/component: build}
      spec:
        restartPolicy: Never
        nodeSelector: {kubernetes.io/os: linux}
        containers:
        - name: kaniko
          args: [--no-push, --build-arg, MOD_NAME=amd, --build-arg, LEVEL=2, --build-arg, KERNEL_FULL_VERSION=6.1.0+rt,
                 --build-arg, KERNEL_VERSION=6.1.0+rt, --build-arg, MOD_NAMESPACE=$(namespace)]
      """
    And field "metadata.annotations[kmm.node.kubernetes.io/last-hash]" of the Pod matches '^\d+$'

  @PFV-18 @PFV-31 @PFV-33 @PFV-34 @PFV-35 @id:builds-2
  Scenario: A build that succeeds verifies the Module, and its pod stays as long as the validation
    When I run preflight for kernel "$(kernel)"
    And the Pod succeeds
    Then preflight verifies "amd" saying "(build compiles)"
    And the PreflightValidation "preflight" gets a Normal event "BuildCreated" saying "Build created for kernel $(kernel)"
    And the PreflightValidation "preflight" gets a Normal event "BuildSucceeded" saying "Build job succeeded for kernel $(kernel)"
    And the Pod has {metadata: {finalizers: [kmm.node.kubernetes.io/gc-delay]}}
    When I delete the PreflightValidation "preflight"
    Then the Pod is absent

  @PFV-18 @id:builds-3
  Scenario: A build can push its image
    When I run preflight for kernel "6.1.0" and push what it builds
    Then field "spec.containers[kaniko].args" of the Pod matches '^\["--destination","127.0.0.1:1/driver:6.1.0",.*"--insecure"\]$'
    When the Pod succeeds
    Then preflight verifies "amd" saying "(build compiles and image pushed)"

  @PFV-30 @PFV-35 @id:builds-4
  Scenario: A changed Dockerfile replaces the pod at the next pass
    Given I run preflight for kernel "$(kernel)"
    And the Pod has status {phase: Running}
    And I remember field "metadata.uid" of the Pod as "first"
    When I patch the ConfigMap "recipe" with {data: {dockerfile: FROM busybox}}
    And the target settles
    And I patch the Module "amd" with spec {selector: {zone: a}}
    Then field "metadata.uid" of the Pod differs from $(first)

  @PFV-31 @PFV-34 @id:builds-5
  Scenario: A failed build is announced, and tried again only when its pod is deleted
    Given I run preflight for kernel "$(kernel)"
    When the Pod fails
    Then the PreflightValidation "preflight" gets a Warning event "BuildFailed" saying "Build job failed for kernel $(kernel)"
    And the Pod still has status {phase: Failed}
    When I delete the Pod
    Then the Pod has status {phase: Running}

  @PFV-31 @defect:D5 @id:builds-6
  Scenario: A failed build does not read as waiting
    Given I run preflight for kernel "$(kernel)"
    And the Pod fails
    And the Pod has status {phase: Failed}
    Then preflight does not verify "amd" saying "Failed to verify build"

  @PFV-32 @id:builds-7
  Scenario: An image that has appeared meanwhile wins over the build
    Given a driver image "driver"
    And I run preflight for kernel "$(kernel)"
    And preflight does not verify "amd" saying "Waiting for build verification"
    When I patch the Module "amd" with spec {moduleLoader: {container: {containerImage: $(driver)}}}
    Then preflight verifies "amd" saying "image accessible and verified"

  @PFV-19 @id:builds-8
  Scenario Outline: A build cannot start when its ConfigMap <case>
    When I <change>
    And the target settles
    And I run preflight for kernel "6.1.0"
    Then preflight does not verify "amd" saying "Failed to verify build for module amd, kernel version 6.1.0, error could not make Pod template: could not hash pod's definitions: <error>"

    Examples:
      | case              | change                                                       | error                                                                                  |
      | is missing        | delete the ConfigMap "recipe"                                | failed to get dockerfile ConfigMap $(namespace)/recipe: ConfigMap \"recipe\" not found |
      | has no Dockerfile | patch the ConfigMap "recipe" with {data: {dockerfile: null}} | invalid Dockerfile ConfigMap $(namespace)/recipe format, dockerfile key is missing     |

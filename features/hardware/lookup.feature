@hardware @injection @needs:reconciliation @starts-modules
Feature: A workload names its profile

  @HWP-1 @id:lookup-1
  Scenario: The profile is looked for beside the workload, and that namespace is written down
    Given a hardware profile "small" of "cpu=1..1"
    When I dry-run launch the Notebook "lab" with profile "small"
    Then the response has {metadata: {annotations: {opendatahub.io/hardware-profile-namespace: $(namespace)}}}

  @HWP-1 @HWP-2 @id:lookup-2
  Scenario: A profile in another namespace must be named there
    Given a hardware profile "small" of "cpu=1..1"
    And I create the Namespace "team-a"
    When I dry-run launch the Notebook "lab" in "team-a" with profile "small"
    Then it is refused with code 400 saying "hardware profile 'small' not found in namespace 'team-a'"
    When I dry-run create the Notebook "lab" in "team-a" with:
      """
      metadata: {annotations: {opendatahub.io/hardware-profile-name: small, opendatahub.io/hardware-profile-namespace: $(namespace)}}
      spec: {template: {spec: {containers: [{name: lab, image: example.test/lab}]}}}
      """
    Then field "spec.template.spec.containers[lab].resources.requests.cpu" of the response equals "1"

  @HWP-1 @id:lookup-3
  Scenario: A workload with no profile is left as it is
    Given a hardware profile "small" of "cpu=1..1"
    When I dry-run launch the Notebook "lab" with profile "small"
    Then field "spec.template.spec.containers[lab].resources.requests.cpu" of the response equals "1"
    When I dry-run launch the Notebook "lab"
    Then field "spec.template.spec.containers[lab].resources" of the response equals null

  @HWP-1 @id:lookup-4
  Scenario: A workload that is being deleted passes, although its profile is gone
    Given a hardware profile "small" of "cpu=1..1"
    And I launch the Notebook "lab" with profile "small"
    And field "spec.template.spec.containers[lab].resources.requests.cpu" of the response equals "1"
    And I patch the Notebook "lab" with {metadata: {finalizers: [example.test/hold]}}
    When I delete the Notebook "lab"
    And I delete the HardwareProfile "small"
    And I patch the Notebook "lab" with {metadata: {finalizers: null}}
    Then the Notebook "lab" is absent

  @HWP-2 @id:lookup-5
  Scenario: A count that is no quantity is the server's error
    Given a hardware profile "broken" of "memory=lots"
    When I dry-run launch the Notebook "lab" with profile "broken"
    Then it is refused with code 500 saying "failed to convert resource quantity for memory"

  @HWP-2 @BUG-7 @provisional @lacks:workbenches-webhooks @id:lookup-6
  Scenario: Deleting a profile blocks updates of its workloads, until they let go of it
    Given a hardware profile "small" of "cpu=1..1"
    And I launch the Notebook "lab" with profile "small"
    When I delete the HardwareProfile "small"
    And I try to patch the Notebook "lab" with {metadata: {labels: {team: a}}}
    Then it is refused with code 400 saying "hardware profile 'small' not found"
    When I give the Notebook "lab" no profile
    Then field "spec.template.spec.containers[lab].resources.requests.cpu" of the response equals "1"

  @HWP-9 @needs:profile-merging @id:lookup-7
  Scenario: A workload that lets go of a deleted profile also loses the note of its namespace
    Given a hardware profile "small" of "cpu=1..1"
    And I launch the Notebook "lab" with profile "small"
    And the response has {metadata: {annotations: {opendatahub.io/hardware-profile-namespace: $(namespace)}}}
    When I delete the HardwareProfile "small"
    And I give the Notebook "lab" no profile
    Then the response has {metadata: {annotations: null}}

  @HWP-2 @needs:workbenches-webhooks @id:lookup-8
  Scenario: A notebook whose profile is deleted can still be updated, with a warning
    Given a hardware profile "small" of "cpu=1..1"
    And I launch the Notebook "lab" with profile "small"
    When I delete the HardwareProfile "small"
    And I patch the Notebook "lab" with {metadata: {labels: {team: a}}}
    Then it warns "Referenced hardware profile 'small'"

  @HWP-2 @BUG-7 @provisional @id:lookup-9
  Scenario: Deleting a profile blocks updates of its models
    Given a hardware profile "small" of "cpu=1..1"
    And I launch the InferenceService "model" with profile "small"
    When I delete the HardwareProfile "small"
    And I try to patch the InferenceService "model" with {metadata: {labels: {team: a}}}
    Then it is refused saying "not found in namespace"

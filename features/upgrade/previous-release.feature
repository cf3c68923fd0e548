@upgrade @needs:reconciliation @since:3.4.0-ea.1
Feature: An upgrade from the previous release

  @UPG-1 @UPG-2 @id:previous-release-1
  Scenario: The platform stays ready and keeps its settings, and a workbench is left alone
    Given the previous release is installed
    And a DSCInitialization with {devFlags: {logLevel: debug}}
    And a ready platform with "ray" and "workbenches" Managed
    And a hardware profile "small" of "cpu=1..2"
    And I launch the Notebook "lab" with profile "small"
    And I remember field "metadata.uid" of the Ray as "ray"
    When the platform is upgraded
    Then the DataScienceCluster has status {phase: Ready, release: {version: $(release)}}
    And the DSCInitialization has {spec: {devFlags: {logLevel: debug}}, status: {phase: Ready, release: {version: $(release)}}}
    And the Ray already has {metadata: {uid: $(ray), annotations: {platform.opendatahub.io/version: $(release)}}}
    And field "metadata.generation" of the Notebook "lab" already equals 1
    # Only a cluster that has come from 2.x is migrated.
    And the HardwareProfile "custom-serving" in "$(applications)" is already absent

  @UPG-8 @defect:BUG-29 @since:3.4.0 @module:feastoperator @simulator @id:previous-release-2
  Scenario: A Deployment whose selector has changed is replaced
    Given the previous release is installed
    And an upgrade would keep the Deployments
    And a ready platform with "feastoperator" Managed
    When the platform is upgraded
    Then the FeastOperator has condition "ProvisioningSucceeded" True

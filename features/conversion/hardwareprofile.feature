@conversion @needs:reconciliation
Feature: A HardwareProfile is the same in both versions

  @CONV-14 @schema @id:profile-versions-1
  Scenario: v1alpha1 works, with a warning, and nothing is respelled
    When I create the v1alpha1 HardwareProfile "p" with spec {identifiers: [{displayName: Memory, identifier: memory, minCount: 1, defaultCount: 1024Mi}]}
    Then it warns "infrastructure.opendatahub.io/v1alpha1 is deprecated; please use infrastructure.opendatahub.io/v1"
    When I read the v1 HardwareProfile "p"
    Then it gives no warning
    And field "spec" of the response equals {identifiers: [{displayName: Memory, identifier: memory, minCount: 1, defaultCount: 1024Mi}]}

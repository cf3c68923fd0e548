@module
Feature: A module's status

  @MOD-1 @id:module-ready
  Scenario: It becomes Ready for the generation that it was given
    When the module is switched on
    Then the module is Ready

  @MOD-2 @id:module-generation
  Scenario: It says which generation it has seen, after each change
    Given a ready module
    When I change the module's spec
    Then the module has observed its generation
    When I undo the change of the module's spec
    Then the module is Ready

  @MOD-3 @id:module-release
  Scenario: It reports the platform's version as a release
    Given a ready module
    Then the module reports the platform's version

  @MOD-3 @id:module-upgrade
  Scenario: It reports the platform's new version after an upgrade
    Given a ready module
    And the module reports the platform's version
    When the module's platform is upgraded
    Then the module reports the platform's version
    And the module is Ready

  @MOD-4 @provisional @id:module-unwell
  Scenario: It does not claim to be well while its pods crash
    Given a ready module
    When the module's pods crash
    Then the module is not Ready, or is Degraded

@module
Feature: A module's removal

  @MOD-5 @id:module-removal
  Scenario: Its object goes, and leaves nothing behind
    Given a ready module
    When the module is switched off
    Then nothing of the module is left

  @MOD-6 @provisional @id:module-keeps-crds
  Scenario: The CRDs stay, and with them the users' objects
    Given a ready module
    When the module is switched off
    Then no CRD has gone with the module

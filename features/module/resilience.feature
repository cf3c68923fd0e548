@module
Feature: A module's resilience

  Background:
    Given a ready module

  @MOD-7 @id:module-deleted-deployment
  Scenario: A deleted Deployment comes back
    When I delete the module's Deployments
    Then the module brings them back
    And the module is Ready

  @MOD-7 @id:module-changed-image
  Scenario: A changed image is restored
    When I change the images of the module's Deployments
    Then the module restores the images

  @MOD-7 @provisional @id:module-deleted-objects
  Scenario: Its other objects come back when they are deleted
    When I delete the module's other objects
    Then the module brings them back

  @MOD-8 @id:module-restart
  Scenario: A restart replaces nothing, and the module goes on working
    When the target restarts
    Then the module has left its objects as they were
    When I change the module's spec
    Then the module has observed its generation

  @MOD-9 @id:module-at-rest
  Scenario: It writes nothing while nothing changes
    Then the module writes nothing at rest

@admission @needs:reconciliation @needs:dsci-validation
Feature: A managed CA bundle is made of certificates alone

  @ADM-24 @id:bundle-validation-1
  Scenario Outline: A bundle with <case> is refused
    When I dry-run create the <version> DSCInitialization with spec {trustedCABundle: {managementState: Managed, customCABundle: "<bundle>"}}
    Then it is refused with code 403 saying "invalid customCABundle: <message>"

    Examples:
      | case               | version | bundle                                                            | message                          |
      | no PEM             | v1      | my-config-map                                                     | no valid PEM blocks found        |
      | text after its end | v2      | $(certificate)\\nmore                                             | trailing non-PEM data after 1    |
      | a key              | v2      | -----BEGIN PRIVATE KEY-----\\nAAAA\\n-----END PRIVATE KEY-----\\n | PEM block 1 has type             |
      | a damaged block    | v2      | -----BEGIN CERTIFICATE-----\\nAAAA\\n-----END CERTIFICATE-----\\n | PEM block 1 is not a valid       |

  @ADM-24 @id:bundle-validation-2
  Scenario: A bundle is looked at when it becomes Managed, and not before
    Given a DSCInitialization with {trustedCABundle: {managementState: Unmanaged, customCABundle: my-config-map}}
    When I try to patch the DSCInitialization with spec {trustedCABundle: {managementState: Managed}}
    Then it is refused with code 403 saying "invalid customCABundle"

@platform @ca-bundle @needs:reconciliation
Feature: The trusted CA bundle reaches users' namespaces

  @CA-6 @CA-7 @CA-8 @id:ca-bundle-1
  Scenario: Managed writes the bundle, trimmed and with one newline, and follows changes
    Given a DSCInitialization with {trustedCABundle: {managementState: Managed}}
    Then the ConfigMap "odh-trusted-ca-bundle" has:
      """
      metadata:
        ownerReferences: null
        labels: {app.kubernetes.io/part-of: opendatahub-operator, config.openshift.io/inject-trusted-cabundle: "true"}
      data: {odh-ca-bundle.crt: "\n"}
      """
    When I patch the ConfigMap "odh-trusted-ca-bundle" with {data: {ca-bundle.crt: from the cluster}}
    And I patch the DSCInitialization with spec {trustedCABundle: {customCABundle: "\n$(certificate)\n\n"}}
    Then the ConfigMap "odh-trusted-ca-bundle" has {data: {odh-ca-bundle.crt: "$(certificate)\n", ca-bundle.crt: from the cluster}}

  @CA-1 @CA-8 @id:ca-bundle-2
  Scenario: A new namespace gets it, and a reserved one does not
    Given a DSCInitialization with {trustedCABundle: {managementState: Managed}}
    When I create the Namespace "$(unique)"
    Then the ConfigMap "odh-trusted-ca-bundle" in "$(unique)" exists
    And the ConfigMap "odh-trusted-ca-bundle" in "default" is still absent
    And the ConfigMap "odh-trusted-ca-bundle" in "kube-system" is already absent
    And the ConfigMap "odh-trusted-ca-bundle" in "openshift-ingress" is already absent

  @CA-8 @id:ca-bundle-3
  Scenario: An edited bundle is restored
    Given a DSCInitialization with {trustedCABundle: {managementState: Managed}}
    When I patch the ConfigMap "odh-trusted-ca-bundle" with {data: {odh-ca-bundle.crt: tampered}}
    Then the ConfigMap "odh-trusted-ca-bundle" has {data: {odh-ca-bundle.crt: "\n"}}

  @CA-2 @CA-4 @id:ca-bundle-4
  Scenario Outline: It is deleted when the block is <case>
    Given a DSCInitialization with {trustedCABundle: {managementState: Managed}}
    And the ConfigMap "odh-trusted-ca-bundle" exists
    When I patch the DSCInitialization with spec {trustedCABundle: <block>}
    Then the ConfigMap "odh-trusted-ca-bundle" is absent

    Examples:
      | case      | block                      |
      | Removed   | {managementState: Removed} |
      | taken out | null                       |

  @CA-3 @CA-5 @id:ca-bundle-5
  Scenario: Unmanaged leaves it alone, except in a namespace that opts out
    Given I create the Namespace "team-a"
    And I create the ConfigMap "odh-trusted-ca-bundle" in "team-a" with {data: {odh-ca-bundle.crt: ours}}
    And a DSCInitialization with {trustedCABundle: {managementState: Unmanaged}}
    Then the ConfigMap "odh-trusted-ca-bundle" in "team-a" still has {data: {odh-ca-bundle.crt: ours}}
    And the ConfigMap "odh-trusted-ca-bundle" is already absent
    When I patch the Namespace "team-a" with {metadata: {annotations: {security.opendatahub.io/inject-trusted-ca-bundle: "0"}}}
    Then the ConfigMap "odh-trusted-ca-bundle" in "team-a" is absent

  @CA-3 @id:ca-bundle-6
  Scenario: Only a false value opts a namespace out
    Given I create the Namespace "team-a" with {metadata: {annotations: {security.opendatahub.io/inject-trusted-ca-bundle: "no"}}}
    And a DSCInitialization with {trustedCABundle: {managementState: Managed}}
    Then the ConfigMap "odh-trusted-ca-bundle" in "team-a" exists
    When I patch the Namespace "team-a" with {metadata: {annotations: {security.opendatahub.io/inject-trusted-ca-bundle: "False"}}}
    Then the ConfigMap "odh-trusted-ca-bundle" in "team-a" is absent

  @CA-7 @defect:BUG-21 @id:ca-bundle-7
  Scenario: A bundle that holds no certificate is refused
    When I dry-run create the DSCInitialization with spec {trustedCABundle: {managementState: Managed, customCABundle: custom-ca}}
    Then it is refused

@preflight @lacks:preflight-pulls
Feature: A kernel picks a Module's image

  @PFV-1 @id:mapping-1
  Scenario: The first mapping that matches wins, whether literal or expression
    Given a Module "amd" with:
      """
      kernelMappings:
      - {literal: 5.14.0, containerImage: "127.0.0.1:1/prefix:1"}
      - {regexp: el9_6, containerImage: "127.0.0.1:1/expression:1"}
      - {literal: $(kernel), containerImage: "127.0.0.1:1/literal:1"}
      """
    When I run preflight for kernel "$(kernel)"
    Then preflight does not verify "amd" saying "image 127.0.0.1:1/expression:1 inaccessible or does not exists"

  @PFV-2 @id:mapping-2
  Scenario Outline: The mapping fails with <case>
    Given a Module "amd" with {containerImage: "127.0.0.1:1/driver:1", kernelMappings: <mappings>}
    When I run preflight for kernel "$(kernel)"
    Then preflight does not verify "amd" saying "failed to process kernel mapping in the module amd for kernel version $(kernel)"

    Examples:
      | case                              | mappings                                              |
      | no match                          | [{literal: 4.18.0}]                                   |
      | a bad expression before the match | [{regexp: "("}, {regexp: ".*"}]                       |
      | an unclosed variable              | [{regexp: ".*", containerImage: "driver:${KERNEL_X"}] |

  @id:mapping-3
  Scenario Outline: Variables give <case>
    Given a Module "amd" with {containerImage: "127.0.0.1:1/driver:<tag>", kernelMappings: [{literal: 5.14.0-427.el9_4.x86_64+rt}]}
    When I run preflight for kernel "5.14.0-427.el9_4.x86_64+rt"
    Then preflight does not verify "amd" saying "image 127.0.0.1:1/driver:<result> inaccessible"

    @PFV-3 @PFV-4
    Examples:
      | case                   | tag                    | result                     |
      | the normalised version | ${KERNEL_FULL_VERSION} | 5.14.0-427.el9_4.x86_64_rt |

    @PFV-5
    Examples:
      | case                   | tag                                             | result        |
      | the first three fields | $KERNEL_XYZ-${KERNEL_Z}-${KERNEL_Y}-${KERNEL_X} | 5.14.0-0-14-5 |

    @PFV-6
    Examples:
      | case              | tag                          | result           |
      | the Module's name | ${MOD_NAMESPACE}.${MOD_NAME} | $(namespace).amd |

    @PFV-7
    Examples:
      | case                                      | tag                                | result |
      | defaults, and nothing for an unknown name | a${NOPE}-${NOPE:-b}-${KERNEL_X:+c} | a-b-c  |

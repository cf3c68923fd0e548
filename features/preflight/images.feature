@preflight @lacks:preflight-pulls
Feature: Preflight searches an image for the kernel module

  @id:images-1
  Scenario Outline: An image is verified with <case>
    Given a driver image "driver" with <recipe>
    And a Module "amd" with {modprobe: {moduleName: amdgpu, dirName: <folder>}, kernelMappings: [{regexp: ".*", containerImage: $(driver)}]}
    When I run preflight for kernel "6.1.0"
    Then preflight verifies "amd" saying "Verification successful (image accessible and verified), this Module will not be verified again in this Preflight CR"

    @PFV-18 @PFV-22 @PFV-25
    Examples:
      | case                         | recipe                                                       | folder   |
      | the module in a lower layer  | {layers: [[opt/lib/modules/6.1.0/amdgpu.ko], [etc/release]]} | /opt     |
      | the module in its own folder | {layers: [[drivers/lib/modules/6.1.0/amdgpu.ko]]}            | /drivers |

    @PFV-21
    Examples:
      | case                   | recipe                                                       | folder |
      | a Docker manifest list | {index: docker, layers: [[opt/lib/modules/6.1.0/amdgpu.ko]]} | /opt   |

  @id:images-2
  Scenario Outline: The module is not found with <case>
    Given a driver image "driver" with <recipe>
    And a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: $(driver)}]}
    When I run preflight for kernel "6.1.0"
    Then preflight does not verify "amd" saying "image $(driver) does not contain kernel module for kernel 6.1.0 on any layer"

    @PFV-23
    Examples:
      | case                        | recipe                                                                                                                     |
      | names that are only similar | {layers: [[./opt/lib/modules/6.1.0/amdgpu.ko, opt/lib/modules/6.1.0/extra/amdgpu.ko, opt/lib/modules/6.1.0/amdgpu.ko.xz]]} |

    @PFV-21 @provisional
    Examples:
      | case         | recipe                                                    |
      | an OCI index | {index: oci, layers: [[opt/lib/modules/6.1.0/amdgpu.ko]]} |

    @PFV-24 @provisional
    Examples:
      | case         | recipe                                                           |
      | a zstd layer | {compression: zstd, layers: [[opt/lib/modules/6.1.0/amdgpu.ko]]} |

  @PFV-20 @PFV-21 @id:images-3
  Scenario: An image is inaccessible without a tag, a manifest, its pull Secret or the right architecture
    Given an unpushed driver image "unpushed"
    And a driver image "pushed"
    And a driver image "foreign" with {index: docker, architecture: s390x}
    And a Module "untagged" with {kernelMappings: [{regexp: ".*", containerImage: driver}]}
    And a Module "missing" with {kernelMappings: [{regexp: ".*", containerImage: $(unpushed)}]}
    And a Module "foreign" with {kernelMappings: [{regexp: ".*", containerImage: $(foreign)}]}
    And a Module "private" with {kernelMappings: [{regexp: ".*", containerImage: $(pushed)}]}
    And I patch the Module "private" with spec {imageRepoSecret: {name: absent}}
    When I run preflight for kernel "$(kernel)"
    Then preflight does not verify "untagged", "missing", "foreign" and "private" saying "inaccessible or does not exists"

  @PFV-24 @D2 @provisional @id:images-4
  Scenario: A tag on a registry that has a port leaves the layers out of reach
    Given a driver image "driver"
    And a Module "amd" with {kernelMappings: [{regexp: ".*", containerImage: "$(registry)/$(unique)/driver:latest"}]}
    When I run preflight for kernel "$(kernel)"
    Then preflight does not verify "amd" saying " is inaccessible"

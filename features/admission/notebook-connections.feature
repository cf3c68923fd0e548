@admission @connections @needs:connections @starts-modules
Feature: A notebook is given the Secrets that it names

  Background:
    Given I create the Secret "bucket"
    And I create the Secret "database"

  @CONN-1 @id:notebook-connections-1
  Scenario: They follow the first container's own sources, and come and go with the annotation
    When I create the Notebook "lab" with:
      """
      metadata: {annotations: {opendatahub.io/connections: $(namespace)/bucket}}
      spec:
        template:
          spec:
            containers:
            - {name: lab, image: example.test/lab, envFrom: [{configMapRef: {name: own}}]}
            - {name: proxy, image: example.test/proxy}
      """
    Then field "spec.template.spec.containers[lab].envFrom" of the response equals [{configMapRef: {name: own}}, {secretRef: {name: bucket}}]
    And field "spec.template.spec.containers[proxy].envFrom" of the response equals null
    When I patch the Notebook "lab" with {metadata: {annotations: {opendatahub.io/connections: "$(namespace)/database, $(namespace)/bucket"}}}
    Then field "spec.template.spec.containers[lab].envFrom" of the response equals [{configMapRef: {name: own}}, {secretRef: {name: bucket}}, {secretRef: {name: database}}]
    When I patch the Notebook "lab" with {metadata: {annotations: null}}
    Then field "spec.template.spec.containers[lab].envFrom" of the response equals [{configMapRef: {name: own}}]

  @CONN-2 @id:notebook-connections-2
  Scenario Outline: A connection is refused if it <fault>
    When I dry-run create the Notebook "lab" with:
      """
      metadata: {annotations: {opendatahub.io/connections: "<connection>"}}
      spec: {template: {spec: {containers: [{name: lab, image: example.test/lab}]}}}
      """
    Then it is refused with code 403 saying "<message>"

    Examples:
      | fault                   | connection           | message                                                              |
      | has no namespace        | bucket               | invalid secret reference format 'bucket' - expected 'namespace/name' |
      | has an empty namespace  | /bucket              | namespace and name cannot be empty                                   |
      | does not exist          | $(namespace)/missing | : $(namespace)/missing                                               |
      | is in another namespace | elsewhere/bucket     | outside the Notebook's namespace                                     |

  @CONN-2 @provisional @id:notebook-connections-3
  Scenario: Deleting a Secret blocks updates of its notebook, until that lets go of it
    Given I launch the Notebook "lab"
    And I patch the Notebook "lab" with {metadata: {annotations: {opendatahub.io/connections: $(namespace)/bucket}}}
    When I delete the Secret "bucket"
    And I try to patch the Notebook "lab" with {metadata: {labels: {team: a}}}
    Then it is refused with code 403 saying "$(namespace)/bucket"
    When I patch the Notebook "lab" with {metadata: {annotations: null}}
    Then field "spec.template.spec.containers[lab].envFrom" of the response equals []

  @CONN-1 @needs:workbenches-webhooks @id:notebook-connections-4
  Scenario: A Secret that is named twice is given once
    Given I launch the Notebook "lab"
    When I patch the Notebook "lab" with {metadata: {annotations: {opendatahub.io/connections: "$(namespace)/bucket,$(namespace)/bucket"}}}
    Then field "spec.template.spec.containers[lab].envFrom" of the response equals [{secretRef: {name: bucket}}]

Feature: Stand-ins own up

  Scenario: Nothing stands in
    When I create the ConfigMap "plain" with {data: {a: b}}
    Then the ConfigMap "plain" exists

  Scenario: A webhook that nobody serves
    Given I apply:
      """
      apiVersion: v1
      kind: Service
      metadata: {name: hooks}
      spec: {ports: [{port: 443}]}
      ---
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata: {name: unserved}
      webhooks:
      - name: unserved.example.test
        admissionReviewVersions: [v1]
        sideEffects: None
        clientConfig: {service: {namespace: $(namespace), name: hooks, path: /admit}}
        rules: [{apiGroups: [""], apiVersions: [v1], resources: [limitranges], operations: [CREATE]}]
      """
    And field "webhooks[0].clientConfig.caBundle" of the ValidatingWebhookConfiguration "unserved" matches "."
    And the target settles
    When I dry-run create the LimitRange "any" with spec {limits: []}
    Then it is admitted

  Rule: The steps deploy a module as the platform would, of a kind that no release has

    Background:
      Given I apply:
        """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.components.platform.opendatahub.io}
        spec:
          group: components.platform.opendatahub.io
          names: {kind: Widget, plural: widgets}
          scope: Cluster
          versions:
          - name: v1alpha1
            served: true
            storage: true
            subresources: {status: {}}
            schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
        """
      And I create the ConfigMap "odh-widget-config" with {data: {platformVersion: 9.9.9}}
      And I apply {apiVersion: components.platform.opendatahub.io/v1alpha1, kind: Widget, metadata: {name: default-widget}}

    Scenario: A module that is not given
      Then the Widget "default-widget" has condition "Ready" True with reason "StandIn"
      When I patch the Widget "default-widget" with spec {size: 2}
      Then the Widget "default-widget" has status {observedGeneration: 2, releases: [{name: platform, version: 9.9.9}]}

    @module:widget
    Scenario: What only the module itself would do
      Then the Deployment "widget" exists

@admission @connections @needs:connections @starts-modules
Feature: A served model is told where to find its files

  Background:
    Given I create the Secret "bucket" with {metadata: {annotations: {opendatahub.io/connection-type-protocol: s3}}, stringData: {AWS_S3_BUCKET: models}}
    And I create the Secret "address" with {metadata: {annotations: {opendatahub.io/connection-type-ref: uri-v1}}, stringData: {URI: "hf://example/tiny"}}
    And I create the Secret "registry" with {metadata: {annotations: {opendatahub.io/connection-type-protocol: oci}}}

  @CONN-3 @CONN-5 @id:model-connections-1
  Scenario: An InferenceService goes from a bucket to an address, a registry and no connection
    When I create the InferenceService "model" with:
      """
      metadata: {annotations: {opendatahub.io/connections: bucket, opendatahub.io/connection-path: tiny}}
      spec: {predictor: {model: {modelFormat: {name: onnx}}}}
      """
    Then the response has spec {predictor: {serviceAccountName: bucket-sa, model: {storage: {key: bucket, path: tiny}}}}
    And the ServiceAccount "bucket-sa" already has {secrets: [{name: bucket}]}
    When I patch the InferenceService "model" with {metadata: {annotations: {opendatahub.io/connections: address}}}
    Then the response has spec {predictor: {serviceAccountName: null, model: {storage: null, storageUri: "hf://example/tiny"}}}
    When I patch the InferenceService "model" with {metadata: {annotations: {opendatahub.io/connections: registry}}}
    Then the response has spec {predictor: {imagePullSecrets: [{name: registry}], model: {storageUri: null}}}
    When I patch the InferenceService "model" with {metadata: {annotations: null}}
    Then the response has spec {predictor: {imagePullSecrets: null}}

  @CONN-3 @CONN-6 @id:model-connections-2
  Scenario: A model keeps its own account and path, and a dry run creates nothing
    When I dry-run create the InferenceService "model" with:
      """
      metadata: {annotations: {opendatahub.io/connections: bucket, opendatahub.io/connection-path: tiny}}
      spec: {predictor: {serviceAccountName: mine, model: {modelFormat: {name: onnx}, storage: {path: own}}}}
      """
    Then the response has spec {predictor: {serviceAccountName: mine, model: {storage: {key: bucket, path: own}}}}
    And the ServiceAccount "bucket-sa" is already absent

  @CONN-3 @CONN-5 @id:model-connections-3
  Scenario: An LLMInferenceService's address follows its bucket and path, and then another connection
    When I create the LLMInferenceService "llm" with:
      """
      metadata: {annotations: {opendatahub.io/connections: bucket, opendatahub.io/connection-path: tiny}}
      spec: {model: {uri: "hf://example/own"}}
      """
    Then the response has spec {model: {uri: "s3://models/tiny"}, template: {serviceAccountName: bucket-sa}}
    When I patch the LLMInferenceService "llm" with {metadata: {annotations: {opendatahub.io/connection-path: large}}}
    Then the response has spec {model: {uri: "s3://models/large"}}
    When I patch the LLMInferenceService "llm" with {metadata: {annotations: {opendatahub.io/connections: address}}}
    Then the response has spec {model: {uri: "hf://example/tiny"}, template: {serviceAccountName: null}}

  @CONN-4 @id:model-connections-4
  Scenario: A missing Secret is refused, and so is one that cannot give an address
    When I dry-run create the InferenceService "model" with {metadata: {annotations: {opendatahub.io/connections: missing}}, spec: {predictor: {}}}
    Then it is refused with code 403 saying "not found in namespace"
    When I dry-run create the LLMInferenceService "llm" with {metadata: {annotations: {opendatahub.io/connections: bucket}}, spec: {model: {uri: a}}}
    Then it is refused saying "failed to build S3 URI: connection info does not have"
    When I patch the Secret "address" with {data: null}
    And I dry-run create the InferenceService "model" with {metadata: {annotations: {opendatahub.io/connections: address}}, spec: {predictor: {}}}
    Then it is refused saying "'https-host' or 'URI' data key"

  @CONN-5 @id:model-connections-5
  Scenario: A model that lets go of a deleted Secret loses what that gave, and keeps its own pull secret
    Given I create the InferenceService "model" with:
      """
      metadata: {annotations: {opendatahub.io/connections: registry}}
      spec: {predictor: {imagePullSecrets: [{name: own}], model: {modelFormat: {name: onnx}}}}
      """
    And field "spec.predictor.imagePullSecrets" of the response equals [{name: own}, {name: registry}]
    When I delete the Secret "registry"
    And I patch the InferenceService "model" with {metadata: {annotations: null}}
    Then field "spec.predictor.imagePullSecrets" of the response equals [{name: own}]

  @CONN-3 @provisional @lacks:model-controller-webhooks @id:model-connections-6
  Scenario: A Secret of no type gives nothing, and costs the model its own address at the next update
    Given I create the Secret "plain"
    When I create the InferenceService "model" with:
      """
      metadata: {annotations: {opendatahub.io/connections: plain}}
      spec: {predictor: {model: {modelFormat: {name: onnx}, storageUri: "hf://example/own"}}}
      """
    Then field "spec.predictor.model.storageUri" of the response equals "hf://example/own"
    When I patch the InferenceService "model" with {metadata: {labels: {team: a}}}
    Then field "spec.predictor.model.storageUri" of the response equals null

  @CONN-4 @needs:model-controller-webhooks @id:model-connections-7
  Scenario: A Secret of no type is refused
    Given I create the Secret "plain"
    When I dry-run create the InferenceService "model" with {metadata: {annotations: {opendatahub.io/connections: plain}}, spec: {predictor: {}}}
    Then it is refused with code 403 saying "annotation on the Secret"

  @CONN-5 @provisional @lacks:model-controller-webhooks @id:model-connections-8
  Scenario: An LLMInferenceService that lets go of its connection loses the whole of its model
    Given I create the LLMInferenceService "llm" with {metadata: {annotations: {opendatahub.io/connections: address}}, spec: {model: {uri: a, name: tiny}}}
    When I patch the LLMInferenceService "llm" with {metadata: {annotations: null}}
    Then field "spec.model" of the response equals null

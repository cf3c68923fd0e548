@platform @components @needs:reconciliation
Feature: KServe and what comes with it

  @KSV-1 @module:kserve @id:kserve-1
  Scenario: The service type reaches KServe's configuration, and rolls its controller
    Given a ready platform with "kserve" Managed
    Then field "data.service" of the ConfigMap "inferenceservice-config" in "$(applications)" matches '"serviceClusterIPNone": ?true'
    And field "data.ingress" of the ConfigMap "inferenceservice-config" in "$(applications)" matches '"disableIngressCreation": ?true'
    And I remember field "spec.template.metadata.annotations[app.opendatahub.io/KserveConfigHash]" of the Deployment "kserve-controller-manager" in "$(applications)" as "hash"
    When I patch the DataScienceCluster with spec {components: {kserve: {rawDeploymentServiceConfig: Headed}}}
    Then field "data.service" of the ConfigMap "inferenceservice-config" in "$(applications)" matches '"serviceClusterIPNone": ?false'
    And field "spec.template.metadata.annotations[app.opendatahub.io/KserveConfigHash]" of the Deployment "kserve-controller-manager" in "$(applications)" differs from "$(hash)"

  @KSV-2 @KSV-3 @needs:air-gapped-nim @lacks:modules @id:kserve-2
  Scenario: The model controller comes and goes with KServe, and is told about NIM and the registry
    Given a ready platform with components {kserve: {managementState: Managed, nim: {managementState: Removed, airGapped: true}}}
    Then the DataScienceCluster has condition "ModelControllerReady" True
    And the ModelController has spec {kserve: {managementState: Managed, nim: {managementState: Removed, airGapped: true}}, modelRegistry: {managementState: Removed}}
    And the Kserve has spec {nim: {airGapped: true}}
    And the ConfigMap "odh-model-controller-parameters" in "$(applications)" has {data: {nim-state: removed, kserve-state: managed, modelregistry-state: removed}}
    When I set "kserve" to Removed
    Then the ModelController is absent

  @KSV-4 @lacks:modules @id:kserve-3
  Scenario: Missing subscriptions for large models are advice, not failure
    Given the "rhcl" and "leader-worker-set" operators are not installed
    And a ready platform with "kserve" Managed
    Then the DataScienceCluster has condition "KserveLLMInferenceServiceDependencies" False with reason "Subscription not found"
    And the DataScienceCluster has condition "KserveLLMInferenceServiceWideEPDependencies" False saying "Red Hat Connectivity Link and LeaderWorkerSet"

  @KSV-4 @BOOT-5 @lacks:llm-cert-manager @id:kserve-4
  Scenario: With Connectivity Link, only wide expert parallelism is missing
    Given the "leader-worker-set" operator is not installed
    And the "rhcl" operator is installed
    And a platform with "kserve" Managed
    Then the DataScienceCluster has condition "KserveLLMInferenceServiceDependencies" True
    And the DataScienceCluster has condition "KserveLLMInferenceServiceWideEPDependencies" False saying "LeaderWorkerSet"

  @KSV-4 @needs:llm-cert-manager @module:kserve @id:kserve-5
  Scenario: Large models ask for cert-manager too
    Given the "openshift-cert-manager" operator is not installed
    And the "rhcl" operator is installed
    And a platform with "kserve" Managed
    Then the DataScienceCluster has condition "KserveLLMInferenceServiceDependencies" False saying "cert-manager operator not installed"
    When the "openshift-cert-manager" operator is installed
    Then the DataScienceCluster has condition "KserveLLMInferenceServiceDependencies" True

  @KSV-4 @needs:wva @lacks:modules @id:kserve-6
  Scenario: The workload variant autoscaler asks for the Custom Metrics Autoscaler
    Given the "openshift-custom-metrics-autoscaler" operator is not installed
    And a platform with components {kserve: {managementState: Managed, wva: {managementState: Managed}}}
    Then the DataScienceCluster has condition "LLM-D-WVADependencies" False saying "Custom Metrics Autoscaler not installed"

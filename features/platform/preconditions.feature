@platform @components @needs:reconciliation
Feature: A component says what it is waiting for

  @COMP-6 @DSC-9 @needs:jobset-object-name @id:preconditions-1
  Scenario: Trainer needs the JobSet operator, then its object under the right name
    Given the "jobset" operator is not installed
    And a platform with "trainer" Managed
    Then the DataScienceCluster has condition "TrainerReady" False with reason "Error" saying "JobSet operator not installed, please install it first"
    When I create the OperatorCondition "jobset-operator.v1.0.0" with spec {}
    And I create the JobSetOperator "other" with spec {}
    Then the Trainer has condition "Ready" False saying "JobSetOperator CR found with name 'other' (expected 'cluster')"
    When I delete the JobSetOperator "other"
    And I create the JobSetOperator "cluster" with spec {}
    Then the DataScienceCluster has condition "TrainerReady" True

  @COMP-6 @lacks:preconditions @id:preconditions-2
  Scenario: TrustyAI needs the InferenceService API
    Given the "InferenceService" API is not served
    And a platform with "trustyai" Managed
    Then the TrustyAI has condition "Ready" False with reason "Error" saying "InferenceServices CRD does not exist, please enable serving component first"

  @COMP-6 @id:preconditions-3
  Scenario: Ray waits for CodeFlare to be uninstalled
    Given the "CodeFlare" API is served
    And I create the CodeFlare with spec {}
    And a platform with "ray" Managed
    Then the Ray has condition "ProvisioningSucceeded" False with reason "Error" saying "Failed upgrade: CodeFlare component is present in the cluster"

  @COMP-6 @COMP-9 @needs:maas-gateway @lacks:maas-prerequisites @id:preconditions-4
  Scenario: Models as a service needs KServe, and then its Gateway
    Given a platform with components {kserve: {modelsAsService: {managementState: Managed}}}
    Then the DataScienceCluster has condition "ModelsAsServiceReady" False with reason "KServeDisabled"
    And the DataScienceCluster has condition "Ready" True
    When I set "kserve" to Managed
    Then the DataScienceCluster has condition "ModelsAsServiceReady" False with reason "Error" saying "gateway openshift-ingress/maas-default-gateway not found"

  @COMP-6 @needs:maas-prerequisites @id:preconditions-9
  Scenario: Models as a service needs its database ahead of its Gateway
    Given a platform with components {kserve: {managementState: Managed, modelsAsService: {managementState: Managed}}}
    Then the ModelsAsService has condition "MaaSPrerequisitesAvailable" False saying "database Secret 'maas-db-config' not found"
    When I create the Secret "maas-db-config" in "$(applications)" with {stringData: {DB_CONNECTION_URL: "postgresql://db.example.test"}}
    Then the ModelsAsService has condition "ProvisioningSucceeded" False saying "gateway openshift-ingress/maas-default-gateway not found"

  @COMP-6 @needs:preconditions @id:preconditions-10
  Scenario: An unmet precondition shows in DependenciesAvailable
    Given the "jobset" operator is not installed
    And a platform with "trainer" Managed
    Then the Trainer has condition "DependenciesAvailable" False with reason "PreConditionFailed" saying "JobSet operator not installed"
    And the Trainer has condition "DeploymentsAvailable" False with reason "ConditionNotSet"

  @COMP-6 @needs:ogx @id:preconditions-11
  Scenario: OGX waits until Llama Stack is Removed
    Given a platform with "llamastackoperator" Managed
    Then the DataScienceCluster has condition "OGXReady" False with reason "Removed" saying "it has been deprecated"
    When I set "ogx" to Managed
    Then the OGX has condition "DependenciesAvailable" False saying "please set it to Removed before enabling OGX"

  @COMP-7 @needs:gateway-domain @id:preconditions-5
  Scenario: The dashboard and the model registry are told the gateway's domain
    Given a platform with "dashboard" and "modelregistry" Managed
    Then the Dashboard has spec {gateway: {domain: rh-ai.$(domain)}}
    And the ModelRegistry has spec {gateway: {domain: rh-ai.$(domain)}}

  Rule: Without a domain

    Background:
      Given I patch the Ingress "cluster" with spec {domain: null}
      And I create the DSCInitialization with spec {}
      And the GatewayConfig exists

    @COMP-7 @DSC-3 @needs:gateway-domain @lacks:modules @id:preconditions-6
    Scenario: The dashboard cannot be set up
      Given a platform with "dashboard" Managed
      Then the DataScienceCluster has condition "Ready" False with reason "Error" saying "1 error occurred:\n\t* gateway domain is missing for Dashboard"
      And the DataScienceCluster has condition "ProvisioningSucceeded" False saying "GatewayConfig.Status.Domain is empty"

    @COMP-6 @lacks:modules @id:preconditions-7
    Scenario: MLflow cannot be set up
      Given a platform with "mlflowoperator" Managed
      Then the MLflowOperator has condition "Ready" False with reason "Error" saying "error getting gateway domain"

    @COMP-7 @defect:BUG-11 @provisional @id:preconditions-8
    Scenario: A component that needs no domain is set up all the same
      Given a platform with "dashboard" and "ray" Managed
      Then the Ray exists

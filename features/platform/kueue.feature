@platform @kueue @needs:reconciliation
Feature: An Unmanaged Kueue gets default queues

  @KUE-1 @needs:kueue-managed-in-schema @lacks:preconditions @id:kueue-1
  Scenario: Managed always fails
    Given a DSCInitialization
    When I create the Kueue with spec {managementState: Managed}
    Then the Kueue has condition "Ready" False with reason "Error" saying "Kueue managementState Managed is not supported"

  @KUE-1 @lacks:preconditions @id:kueue-2
  Scenario: Unmanaged needs the Kueue operator
    Given the "kueue" operator is not installed
    And a platform with "kueue" Unmanaged
    Then the DataScienceCluster has condition "KueueReady" False with reason "Error" saying "Kueue operator not installed"

  @KUE-2 @KUE-4 @id:kueue-3
  Scenario Outline: Operator <version> is configured with its frameworks, and nothing is deployed
    Given the "kueue@<version>" operator is installed
    And a ready platform with "kueue" Unmanaged
    Then field "status.conditions" of the Kueue includes {type: DeploymentsAvailable, status: "False", severity: Info, reason: null}
    And the Kueue.kueue.openshift.io "cluster" has spec {managementState: Managed, config: {integrations: {frameworks: [<frameworks>]}}}

    Examples:
      | version | frameworks                                                             |
      | 1.1.0   | Deployment, Pod, PyTorchJob, RayCluster, RayJob, StatefulSet           |
      | 1.2.0   | Deployment, Pod, PyTorchJob, RayCluster, RayJob, StatefulSet, TrainJob |

  Rule: With its operator

    Background:
      Given the "kueue" operator is installed

    @KUE-4 @id:kueue-4
    Scenario: Settings of the old embedded Kueue are carried over
      Given a DSCInitialization
      And I create the ConfigMap "kueue-manager-config" in "$(applications)" with:
        """
        data:
          controller_manager_config.yaml: |
            integrations: {frameworks: [batch/job]}
            waitForPodsReady: {enable: true, blockAdmission: true}
        """
      And a ready platform with "kueue" Unmanaged
      Then field "spec.config.integrations.frameworks" of the Kueue.kueue.openshift.io "cluster" includes BatchJob
      And the Kueue.kueue.openshift.io "cluster" has spec {config: {gangScheduling: {policy: ByWorkload, byWorkload: {admission: Sequential}}}}

    @KUE-5 @KUE-6 @lacks:optional-queues @id:kueue-5
    Scenario: Flavors and quotas come from all nodes, with AMD first and other accelerators ignored
      Given a fleet of:
        """
        - {name: nvidia, count: 2, cpu: 10, memory: 10Gi, accelerators: {model: L40S, count: 4}}
        - {name: amd, cpu: 5, memory: 5Gi, accelerators: {model: MI210, count: 2}, taints: [{key: amd.com/gpu, effect: NoSchedule}]}
        - {name: gaudi, cpu: 1, memory: 1Gi, accelerators: {model: Gaudi, count: 8}}
        """
      And a ready platform with components {kueue: {managementState: Unmanaged, defaultClusterQueueName: shared}}
      Then exactly 3 of the ResourceFlavor exist
      And the ClusterQueue "shared" has spec:
        """
        namespaceSelector: {matchLabels: {kueue.openshift.io/managed: "true"}}
        resourceGroups:
        - flavors: [{name: default-flavor, resources: [{name: cpu, nominalQuota: "26"}, {name: memory, nominalQuota: 26Gi}]}]
        - flavors: [{name: amd-gpu-flavor, resources: [{name: amd.com/gpu, nominalQuota: "2"}]}]
        - flavors: [{name: nvidia-gpu-flavor, resources: [{name: nvidia.com/gpu, nominalQuota: "8"}]}]
        """

    @KUE-3 @lacks:optional-queues @id:kueue-6
    Scenario: A queue comes back if deleted, keeps an edit, and outlives the component
      Given a ready platform with "kueue" Unmanaged
      When I delete the ClusterQueue "default"
      Then the ClusterQueue "default" has {metadata: {deletionTimestamp: null}}
      When I patch the ClusterQueue "default" with spec {cohort: research}
      And I set "kueue" to Removed
      Then the Kueue is absent
      And the ClusterQueue "default" still has {metadata: {ownerReferences: null}, spec: {cohort: research}}

    @KUE-3 @BUG-16 @provisional @lacks:optional-queues @id:kueue-7
    Scenario: GPUs that arrive later get a flavor and no quota
      Given the "cpu" fleet
      And a ready platform with "kueue" Unmanaged
      When I add the pools [{name: gpu, accelerators: {model: T4, count: 1}}]
      And a v1alpha1 client labels the Kueue
      Then the ResourceFlavor "nvidia-gpu-flavor" exists
      And the ClusterQueue "default" still has spec {resourceGroups: [{coveredResources: [cpu, memory]}]}

    @KUE-7 @lacks:optional-queues @id:kueue-8
    Scenario Outline: A namespace labelled <label> gets a local queue, and both labels
      Given a ready platform with components {kueue: {managementState: Unmanaged, defaultLocalQueueName: team}}
      When I create the Namespace "team-a" with {metadata: {labels: {<label>: "true"}}}
      Then the LocalQueue "team" in "team-a" has spec {clusterQueue: default}
      And the Namespace "team-a" has {metadata: {labels: {kueue.openshift.io/managed: "true", kueue-managed: "true"}}}

      Examples:
        | label                      |
        | kueue.openshift.io/managed |
        | kueue-managed              |

    @KUE-7 @BUG-17 @provisional @lacks:optional-queues @id:kueue-9
    Scenario: Setting one label to false is undone
      Given I create the Namespace "team-a" with {metadata: {labels: {kueue.openshift.io/managed: "true", kueue-managed: "true"}}}
      And a ready platform with "kueue" Unmanaged
      When I patch the Namespace "team-a" with {metadata: {labels: {kueue.openshift.io/managed: "false"}}}
      Then the Namespace "team-a" has {metadata: {labels: {kueue.openshift.io/managed: "true"}}}

    @KUE-8 @id:kueue-10
    Scenario: Administrators get Kueue's admin role, and batch users may view cluster queues
      Given I create the ClusterRole "kueue-clusterqueue-viewer-role"
      And a ready platform with "kueue" Unmanaged
      Then the ClusterRoleBinding "kueue-admin-rolebinding" has:
        """
        metadata: {ownerReferences: [{kind: Kueue}]}
        roleRef: {name: kueue-batch-admin-role}
        subjects: [{kind: Group, name: $(admins)}]
        """
      And the ClusterRole "kueue-clusterqueue-viewer-role" has {metadata: {labels: {rbac.kueue.x-k8s.io/batch-user: "true"}}}

    @KUE-3 @needs:optional-queues @id:kueue-11
    Scenario: There are no queues until they are asked for
      Given a ready platform with "kueue" Unmanaged
      Then the ClusterQueue "default" is still absent
      When I patch the DataScienceCluster with spec {components: {kueue: {autoCreateQueues: true}}}
      Then the ClusterQueue "default" exists

    @KUE-5 @KUE-6 @KUE-7 @needs:optional-queues @id:kueue-12
    Scenario: Queues that are asked for have the nodes' quota, and reach labelled namespaces
      Given a fleet of [{name: nvidia, count: 2, accelerators: {model: L40S, count: 4}}]
      And a ready platform with components {kueue: {managementState: Unmanaged, autoCreateQueues: true}}
      When I create the Namespace "team-a" with {metadata: {labels: {kueue-managed: "true"}}}
      Then the LocalQueue "default" in "team-a" has spec {clusterQueue: default}
      And the ClusterQueue "default" has spec:
        """
        resourceGroups:
        - flavors: [{name: default-flavor}]
        - flavors: [{name: nvidia-gpu-flavor, resources: [{name: nvidia.com/gpu, nominalQuota: "8"}]}]
        """

    @KUE-3 @BUG-16 @provisional @needs:optional-queues @id:kueue-13
    Scenario: GPUs that arrive after the queues were asked for get a flavor and no quota
      Given the "cpu" fleet
      And a ready platform with components {kueue: {managementState: Unmanaged, autoCreateQueues: true}}
      When I add the pools [{name: gpu, accelerators: {model: T4, count: 1}}]
      And a v1alpha1 client labels the Kueue
      Then the ResourceFlavor "nvidia-gpu-flavor" exists
      And the ClusterQueue "default" still has spec {resourceGroups: [{coveredResources: [cpu, memory]}]}

    @KUE-7 @BUG-17 @provisional @needs:optional-queues @id:kueue-14
    Scenario: Setting one label to false is undone, where queues were asked for
      Given I create the Namespace "team-a" with {metadata: {labels: {kueue.openshift.io/managed: "true", kueue-managed: "true"}}}
      And a ready platform with components {kueue: {managementState: Unmanaged, autoCreateQueues: true}}
      When I patch the Namespace "team-a" with {metadata: {labels: {kueue.openshift.io/managed: "false"}}}
      Then the Namespace "team-a" has {metadata: {labels: {kueue.openshift.io/managed: "true"}}}

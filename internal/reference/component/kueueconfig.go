package component

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/mod/semver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// legacyKueueConfig is what the embedded Kueue of earlier releases was configured with.
type legacyKueueConfig struct {
	Integrations struct {
		Frameworks, ExternalFrameworks, LabelKeys []string
	}
	ManageJobsWithoutQueueName *bool
	WaitForPodsReady           struct {
		Enable, BlockAdmission bool
		Timeout                string
	}
	FairSharing engine.Fields
}

var frameworkNames = map[string]string{
	"pod": "Pod", "deployment": "Deployment", "statefulset": "StatefulSet", "batch/job": "BatchJob",
	"ray.io/rayjob": "RayJob", "ray.io/raycluster": "RayCluster", "jobset.x-k8s.io/jobset": "JobSet",
	"kubeflow.org/mpijob": "MPIJob", "kubeflow.org/paddlejob": "PaddleJob", "kubeflow.org/pytorchjob": "PyTorchJob",
	"kubeflow.org/tfjob": "TFJob", "kubeflow.org/xgboostjob": "XGBoostJob", "trainer.kubeflow.org/trainjob": "TrainJob",
	"leaderworkerset.x-k8s.io/leaderworkerset": "LeaderWorkerSet",
}

// kueueConfig returns the Kueue operator's own object.
func kueueConfig(ctx context.Context, p *pass) (*unstructured.Unstructured, error) {
	var legacy legacyKueueConfig
	configMap, err := engine.Find(ctx, p.Client, api.ConfigMap, p.namespace, "kueue-manager-config")
	if configMap != nil {
		err = yaml.Unmarshal([]byte(api.Text(configMap, "data", "controller_manager_config.yaml")), &legacy)
	}
	if err != nil {
		return nil, fmt.Errorf("failed to lookup kueue manager config: %w", err)
	}
	frameworks := []string{"Deployment", "Pod", "PyTorchJob", "RayCluster", "RayJob", "StatefulSet"}
	version, err := p.OperatorVersion(ctx, "kueue-operator")
	if err != nil {
		return nil, err
	}
	if semver.Compare(version, "v1.2.0") >= 0 {
		frameworks = append(frameworks, "TrainJob")
	}
	config := legacy.policies()
	config["integrations"] = legacy.integrations(frameworks)
	spec := engine.Fields{"managementState": common.Managed, "config": config}
	return engine.Object(kind("Kueue"), "", "cluster", engine.Fields{"spec": spec}), nil
}

func (l legacyKueueConfig) integrations(builtIn []string) map[string][]string {
	all := map[string][]string{
		"frameworks":         slices.Concat(builtIn, renameFrameworks(l.Integrations.Frameworks)),
		"externalFrameworks": renameFrameworks(l.Integrations.ExternalFrameworks),
		"labelKeys":          l.Integrations.LabelKeys,
	}
	lists := map[string][]string{}
	for list, names := range all {
		if len(names) > 0 {
			slices.Sort(names)
			lists[list] = slices.Compact(names)
		}
	}
	return lists
}

// renameFrameworks returns the Kueue operator's names for the frameworks that it knows, and drops the others.
func renameFrameworks(legacyNames []string) []string {
	var names []string
	for _, legacyName := range legacyNames {
		if name, known := frameworkNames[legacyName]; known {
			names = append(names, name)
		}
	}
	return names
}

func (l legacyKueueConfig) policies() engine.Fields {
	config := engine.Fields{}
	if l.ManageJobsWithoutQueueName != nil {
		labelPolicy := "QueueName"
		if *l.ManageJobsWithoutQueueName {
			labelPolicy = "None"
		}
		config["workloadManagement"] = engine.Fields{"labelPolicy": labelPolicy}
	}
	wait := l.WaitForPodsReady
	if wait.Enable {
		byWorkload := engine.Fields{"admission": "Parallel"}
		if wait.BlockAdmission {
			byWorkload["admission"] = "Sequential"
		}
		if wait.Timeout != "" {
			byWorkload["timeout"] = wait.Timeout
		}
		config["gangScheduling"] = engine.Fields{"policy": "ByWorkload", "byWorkload": byWorkload}
	}
	if l.FairSharing["enable"] == true {
		config["preemption"] = engine.Fields{"preemptionPolicy": "FairSharing", "fairSharing": l.FairSharing}
	} else if l.FairSharing != nil {
		config["preemption"] = engine.Fields{"preemptionPolicy": "Classical"}
	}
	return config
}

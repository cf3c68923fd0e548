package component

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	maasPrerequisites = "MaaSPrerequisitesAvailable"
	databaseSecret    = "maas-db-config"
	databaseKey       = "DB_CONNECTION_URL"
)

var secretKind = api.Kind("v1", "Secret")

func requireGateway(ctx context.Context, p *pass) error {
	namespace := p.specText("gatewayRef", "namespace")
	name := p.specText("gatewayRef", "name")
	gateway, err := engine.Find(ctx, p.Cache, kind("Gateway"), namespace, name)
	if gateway != nil || err != nil {
		return err
	}
	return engine.TerminalErrorf(
		"gateway %s/%s not found: the specified Gateway must exist before enabling ModelsAsService", namespace, name)
}

func requireWholeGatewayName(_ context.Context, p *pass) error {
	if p.specText("gateway", "namespace") != "" && p.specText("gateway", "name") != "" {
		return nil
	}
	return engine.TerminalError("invalid gateway specification: when specifying a custom gateway, both namespace and name must be provided")
}

// checkKuadrantAPIs keeps the component from being ready without AuthConfig. A missing TelemetryPolicy is only mentioned.
func checkKuadrantAPIs(ctx context.Context, p *pass) error {
	var missing []string
	severity := common.SeverityInfo
	for _, name := range []string{"AuthConfig", "TelemetryPolicy"} {
		served, err := p.Serves(ctx, openshift.MustAPI(name))
		if err != nil {
			return err
		}
		if served {
			continue
		}
		missing = append(missing, name+": CRD not found")
		if name == "AuthConfig" {
			severity = ""
		}
	}
	reportDependencies(p, missing, severity)
	return nil
}

func requireMaaSDatabase(ctx context.Context, p *pass) error {
	warning, err := userWorkloadMonitoringWarning(ctx, p)
	if err != nil {
		return err
	}
	complaint, err := databaseComplaint(ctx, p)
	if err != nil {
		return err
	}
	setDegraded := func(reason, message string) {
		p.Set(common.Condition{Type: "Degraded", Status: metav1.ConditionTrue, Reason: reason, Message: message})
	}
	if complaint != "" {
		if warning != "" {
			complaint += "; " + warning
		}
		p.SetFalse(maasPrerequisites, "PrerequisitesMissing", complaint)
		setDegraded("PrerequisitesMissing", complaint)
		return engine.TerminalError("blocking prerequisites missing: " + complaint)
	}
	p.SetTrue(maasPrerequisites)
	p.SetFalse("Degraded", "PrerequisitesMet", "All prerequisites are satisfied")
	if warning != "" {
		setDegraded("PrerequisitesWarning", warning)
	}
	return nil
}

// databaseComplaint returns "" if the Secret is as it should be.
func databaseComplaint(ctx context.Context, p *pass) (string, error) {
	secret, err := engine.Find(ctx, p.Cache, secretKind, p.namespace, databaseSecret)
	if secret == nil {
		return fmt.Sprintf("database Secret '%s' not found in namespace '%s'. "+
			"Create the Secret with key '%s' containing the PostgreSQL connection URL. MaaS API cannot start without a database connection",
			databaseSecret, p.namespace, databaseKey), err
	}
	if _, found, _ := unstructured.NestedFieldNoCopy(secret.Object, "data", databaseKey); found {
		return "", nil
	}
	return fmt.Sprintf("database Secret '%s' in namespace '%s' is missing required key '%s'. "+
		"The Secret must contain a valid PostgreSQL connection URL", databaseSecret, p.namespace, databaseKey), nil
}

// userWorkloadMonitoringWarning returns "" if OpenShift monitors users' workloads.
func userWorkloadMonitoringWarning(ctx context.Context, p *pass) (string, error) {
	configMap, err := engine.Find(ctx, p.Client, api.ConfigMap, "openshift-monitoring", "cluster-monitoring-config")
	if configMap == nil {
		return "User Workload Monitoring not configured: ConfigMap 'cluster-monitoring-config' not found in 'openshift-monitoring'. " +
			"Showback/FinOps usage views will not work without User Workload Monitoring enabled", err
	}
	var config struct {
		EnableUserWorkload bool `json:"enableUserWorkload"`
	}
	valid := yaml.Unmarshal([]byte(api.Text(configMap, "data", "config.yaml")), &config) == nil
	switch {
	case !valid:
		return "User Workload Monitoring config is invalid in 'cluster-monitoring-config'. " +
			"Ensure config.yaml is valid YAML and sets enableUserWorkload: true", nil
	case !config.EnableUserWorkload:
		return "User Workload Monitoring is not enabled. " +
			"Set enableUserWorkload: true in 'cluster-monitoring-config' ConfigMap in 'openshift-monitoring' namespace. " +
			"Showback/FinOps usage views will not work without it", nil
	}
	return "", nil
}

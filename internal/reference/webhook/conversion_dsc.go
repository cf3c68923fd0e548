package webhook

import (
	"encoding/json"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/api/components"
	dscv1 "github.com/odhsim/odhsim/internal/api/datasciencecluster/v1"
	dscv2 "github.com/odhsim/odhsim/internal/api/datasciencecluster/v2"
	"github.com/odhsim/odhsim/internal/defects"
)

// keptAnnotation carries through v1 what it has no fields for. Only the corrected reference uses it.
const keptAnnotation = "odhsim.io/v2-components"

type v2Only struct {
	Spec   dscv2.Added       `json:"spec"`
	Status dscv2.AddedStatus `json:"status"`
}

func allRemoved() v2Only {
	spec := common.Management{ManagementState: common.Removed}
	status := components.Status{Management: spec}
	return v2Only{
		dscv2.Added{Trainer: spec, MLflowOperator: spec, SparkOperator: spec},
		dscv2.AddedStatus{Trainer: status, MLflowOperator: status, SparkOperator: status},
	}
}

func (c converter) dscToV1(from *dscv2.DataScienceCluster, to *dscv1.DataScienceCluster) {
	spec := from.Spec.Components
	status := from.Status
	to.ObjectMeta = from.ObjectMeta
	to.Spec.Components = dscv1.Components{Shared: spec.Shared, DataSciencePipelines: spec.AIPipelines}
	to.Status = dscv1.Status{
		Status:              renameConditions(status.Status, "AIPipelines", "DataSciencePipelines"),
		RelatedObjects:      status.RelatedObjects,
		ErrorMessage:        status.ErrorMessage,
		Release:             status.Release,
		InstalledComponents: installedComponents(status.Components),
		Components: dscv1.ComponentsStatus{
			SharedStatus:         status.Components.SharedStatus,
			DataSciencePipelines: status.Components.AIPipelines,
		},
	}
	kept := v2Only{Spec: spec.Added, Status: status.Components.AddedStatus}
	if c.defects.On(defects.V1WriteDropsComponents) || reflect.DeepEqual(kept, allRemoved()) {
		return
	}
	text, _ := json.Marshal(kept)
	metav1.SetMetaDataAnnotation(&to.ObjectMeta, keptAnnotation, string(text))
}

func (c converter) dscToV2(from *dscv1.DataScienceCluster, to *dscv2.DataScienceCluster) {
	spec := from.Spec.Components
	status := from.Status
	kept := c.keptIn(from)
	to.ObjectMeta = from.ObjectMeta
	delete(to.Annotations, keptAnnotation)
	to.Spec.Components = dscv2.Components{Shared: spec.Shared, Added: kept.Spec, AIPipelines: spec.DataSciencePipelines}
	to.Status = dscv2.Status{
		Status:         renameConditions(status.Status, "DataSciencePipelines", "AIPipelines"),
		RelatedObjects: status.RelatedObjects,
		ErrorMessage:   status.ErrorMessage,
		Release:        status.Release,
		Components: dscv2.ComponentsStatus{
			SharedStatus: status.Components.SharedStatus,
			AddedStatus:  kept.Status,
			AIPipelines:  status.Components.DataSciencePipelines,
		},
	}
}

// keptIn returns the components that dscToV1 saved in the annotation. Without it, they are all Removed.
func (c converter) keptIn(dsc *dscv1.DataScienceCluster) v2Only {
	if c.defects.On(defects.V1WriteDropsComponents) {
		return allRemoved()
	}
	var kept v2Only
	if err := json.Unmarshal([]byte(dsc.Annotations[keptAnnotation]), &kept); err != nil {
		return allRemoved()
	}
	return kept
}

func renameConditions(status common.Status, from, to string) common.Status {
	for i := range status.Conditions {
		status.Conditions[i].Type = strings.ReplaceAll(status.Conditions[i].Type, from, to)
	}
	return status
}

func installedComponents(status dscv2.ComponentsStatus) map[string]bool {
	return map[string]bool{
		"dashboard":                       status.Dashboard.ManagementState == common.Managed,
		"data-science-pipelines-operator": status.AIPipelines.ManagementState == common.Managed,
		"feastoperator":                   status.FeastOperator.ManagementState == common.Managed,
		"kserve":                          status.Kserve.ManagementState == common.Managed,
		"kueue":                           status.Kueue.ManagementState == common.Managed,
		"llamastackoperator":              status.LlamaStackOperator.ManagementState == common.Managed,
		"model-registry-operator":         status.ModelRegistry.ManagementState == common.Managed,
		"ray":                             status.Ray.ManagementState == common.Managed,
		"trainingoperator":                status.TrainingOperator.ManagementState == common.Managed,
		"trustyai":                        status.TrustyAI.ManagementState == common.Managed,
		"workbenches":                     status.Workbenches.ManagementState == common.Managed,
	}
}

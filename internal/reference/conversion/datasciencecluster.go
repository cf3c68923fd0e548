package conversion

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

// KeptAnnotation carries through v1 what it has no fields for. Only the corrected reference uses it.
const KeptAnnotation = "odhsim.io/v2-components"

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
	spec, status := from.Spec.Components, from.Status
	to.ObjectMeta = from.ObjectMeta
	to.Spec.Components = dscv1.Components{Shared: spec.Shared, DataSciencePipelines: spec.AIPipelines}
	to.Status = dscv1.Status{
		Status: renameConditions(status.Status, "AIPipelines", "DataSciencePipelines"), RelatedObjects: status.RelatedObjects,
		ErrorMessage: status.ErrorMessage, Release: status.Release, InstalledComponents: installed(status.Components),
		Components: dscv1.ComponentsStatus{SharedStatus: status.Components.SharedStatus, DataSciencePipelines: status.Components.AIPipelines},
	}
	if kept := (v2Only{spec.Added, status.Components.AddedStatus}); !c.defects.On(defects.V1WriteDropsComponents) && !reflect.DeepEqual(kept, allRemoved()) {
		text, _ := json.Marshal(kept)
		metav1.SetMetaDataAnnotation(&to.ObjectMeta, KeptAnnotation, string(text))
	}
}

func (c converter) dscToV2(from *dscv1.DataScienceCluster, to *dscv2.DataScienceCluster) {
	spec, status := from.Spec.Components, from.Status
	to.ObjectMeta = from.ObjectMeta
	var kept v2Only
	if c.defects.On(defects.V1WriteDropsComponents) || json.Unmarshal([]byte(from.Annotations[KeptAnnotation]), &kept) != nil {
		kept = allRemoved()
	}
	delete(to.Annotations, KeptAnnotation)
	to.Spec.Components = dscv2.Components{Shared: spec.Shared, Added: kept.Spec, AIPipelines: spec.DataSciencePipelines}
	to.Status = dscv2.Status{
		Status: renameConditions(status.Status, "DataSciencePipelines", "AIPipelines"), RelatedObjects: status.RelatedObjects,
		ErrorMessage: status.ErrorMessage, Release: status.Release,
		Components: dscv2.ComponentsStatus{SharedStatus: status.Components.SharedStatus, AddedStatus: kept.Status, AIPipelines: status.Components.DataSciencePipelines},
	}
}

func renameConditions(status common.Status, from, to string) common.Status {
	for i := range status.Conditions {
		status.Conditions[i].Type = strings.ReplaceAll(status.Conditions[i].Type, from, to)
	}
	return status
}

func installed(status dscv2.ComponentsStatus) map[string]bool {
	all := map[string]bool{}
	for name, state := range map[string]common.ManagementState{
		"dashboard": status.Dashboard.ManagementState, "workbenches": status.Workbenches.ManagementState,
		"data-science-pipelines-operator": status.AIPipelines.ManagementState, "model-registry-operator": status.ModelRegistry.ManagementState,
		"kserve": status.Kserve.ManagementState, "kueue": status.Kueue.ManagementState, "ray": status.Ray.ManagementState,
		"trustyai": status.TrustyAI.ManagementState, "trainingoperator": status.TrainingOperator.ManagementState,
		"feastoperator": status.FeastOperator.ManagementState, "llamastackoperator": status.LlamaStackOperator.ManagementState,
	} {
		all[name] = state == common.Managed
	}
	return all
}

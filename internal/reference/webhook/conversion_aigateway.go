package webhook

import (
	"cmp"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

const (
	maasUnderAIGateway release.Capability = "maas-under-aigateway"
	// aiGatewayAnnotation carries the AI gateway's stanza through v1.
	aiGatewayAnnotation = "conversion.opendatahub.io/aigateway-state"
	// keptMaaSAnnotation carries a keptMaaS through v1. Only the corrected reference uses it.
	keptMaaSAnnotation = "odhsim.io/v2-models-as-a-service"
)

// keptMaaS has the state under KServe as v2 stores it, and as v1 shows it.
type keptMaaS struct {
	Stored common.ManagementState `json:"stored"`
	Shown  common.ManagementState `json:"shown"`
}

// aiGateway is the stanza with its fields in the order that the annotation has them.
type aiGateway struct {
	common.Management
	ModelsAsAService common.Management `json:"modelsAsAService"`
	BatchGateway     common.Management `json:"batchGateway"`
}

// maasInV1 returns the one state that v1 shows for both places of models as a service.
func maasInV1(dsc *unstructured.Unstructured) common.ManagementState {
	inGateway := api.Text(dsc, "spec", "components", "aigateway", "modelsAsAService", stateField)
	return cmp.Or(common.ManagementState(inGateway), maasUnderKServe(dsc))
}

func maasUnderKServe(dsc *unstructured.Unstructured) common.ManagementState {
	return common.ManagementState(api.Text(dsc, "spec", "components", "kserve", "modelsAsService", stateField))
}

func setMaaSUnderKServe(dsc *unstructured.Unstructured, state common.ManagementState) {
	stanza := engine.Fields{}
	if state != "" {
		stanza[stateField] = string(state)
	}
	componentsIn(dsc, "spec")["kserve"].(engine.Fields)["modelsAsService"] = stanza
}

// aiGatewayToV1 shows the AI gateway's models as a service in their old place, under KServe.
func (c converter) aiGatewayToV1(dsc *unstructured.Unstructured) {
	var gateway aiGateway
	_ = api.Reshape(componentsIn(dsc, "spec")["aigateway"], &gateway)
	setAnnotation(dsc, aiGatewayAnnotation, api.JSON(gateway))
	shown := maasInV1(dsc)
	if !c.defects.On(defects.V1WriteMovesMaaS) {
		setAnnotation(dsc, keptMaaSAnnotation, api.JSON(keptMaaS{Stored: maasUnderKServe(dsc), Shown: shown}))
	}
	setMaaSUnderKServe(dsc, shown)
}

// aiGatewayToV2 takes models as a service from under KServe, and switches the gateway on for them. The corrected
// reference does so only if the client has changed their state.
func aiGatewayToV2(dsc *unstructured.Unstructured) {
	var gateway aiGateway
	if err := json.Unmarshal([]byte(takeAnnotation(dsc, aiGatewayAnnotation)), &gateway); err != nil {
		gateway = aiGateway{Management: common.Management{ManagementState: common.Removed}}
	}
	state := maasUnderKServe(dsc)
	var kept keptMaaS
	err := json.Unmarshal([]byte(takeAnnotation(dsc, keptMaaSAnnotation)), &kept)
	if err == nil && state == cmp.Or(kept.Shown, common.Removed) {
		setMaaSUnderKServe(dsc, kept.Stored)
	} else {
		gateway.ModelsAsAService.ManagementState = state
		if state == common.Managed {
			gateway.ManagementState = common.Managed
		}
	}
	var stanza engine.Fields
	_ = api.Reshape(gateway, &stanza)
	componentsIn(dsc, "spec")["aigateway"] = stanza
}

// noteMaaSMoving records the defect for a v1 write that leaves models as a service as v1 showed them, and yet changes them.
func (g guard) noteMaaSMoving(stored, written *unstructured.Unstructured) {
	state := maasUnderKServe(written)
	if state != maasInV1(stored) {
		return
	}
	if state == common.Managed {
		g.Defects.Hit(defects.V1WriteMovesMaaS, "aigateway becomes Managed")
	} else if maasUnderKServe(stored) == common.Managed {
		g.Defects.Hit(defects.V1WriteMovesMaaS, "kserve.modelsAsService goes from Managed to Removed")
	}
}

package webhook

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

const (
	maasUnderAIGateway release.Capability = "maas-under-aigateway"
	// aiGatewayAnnotation carries the AI gateway's stanza through v1.
	aiGatewayAnnotation = "conversion.opendatahub.io/aigateway-state"
)

// aiGateway is the stanza with its fields in the order that the annotation has them.
type aiGateway struct {
	common.Management
	ModelsAsAService common.Management `json:"modelsAsAService"`
	BatchGateway     common.Management `json:"batchGateway"`
}

// aiGatewayToV1 shows the AI gateway's models as a service in their old place, under KServe.
func aiGatewayToV1(dsc *unstructured.Unstructured) {
	components := componentsIn(dsc, "spec")
	var gateway aiGateway
	_ = api.Reshape(components["aigateway"], &gateway)
	setAnnotation(dsc, aiGatewayAnnotation, api.JSON(gateway))
	if state := gateway.ModelsAsAService.ManagementState; state != "" {
		components["kserve"].(engine.Fields)["modelsAsService"] = engine.Fields{stateField: string(state)}
	}
}

// aiGatewayToV2 takes models as a service from under KServe, and switches the gateway on for them.
func aiGatewayToV2(dsc *unstructured.Unstructured) {
	var gateway aiGateway
	if err := json.Unmarshal([]byte(takeAnnotation(dsc, aiGatewayAnnotation)), &gateway); err != nil {
		gateway = aiGateway{Management: common.Management{ManagementState: common.Removed}}
	}
	state := common.ManagementState(api.Text(dsc, "spec", "components", "kserve", "modelsAsService", stateField))
	gateway.ModelsAsAService.ManagementState = state
	if state == common.Managed {
		gateway.ManagementState = common.Managed
	}
	var stanza engine.Fields
	_ = api.Reshape(gateway, &stanza)
	componentsIn(dsc, "spec")["aigateway"] = stanza
}

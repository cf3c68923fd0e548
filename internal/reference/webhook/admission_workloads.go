package webhook

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

func (g guard) requireQueueLabel(ctx context.Context, request admission.Request, obj *unstructured.Unstructured) (string, error) {
	queue, labelled := obj.GetLabels()[api.QueueLabel]
	if queue != "" || obj.GetDeletionTimestamp() != nil {
		return "", nil
	}
	namespace, err := engine.Find(ctx, g.Client, api.Namespace, "", request.Namespace)
	if namespace == nil || !engine.InKueue(namespace) {
		return "", err
	}
	dscs, err := g.listLive(ctx, api.DataScienceCluster.GroupKind())
	if len(dscs) == 0 {
		return "", err
	}
	state := common.ManagementState(api.Text(&dscs[0], "status", "components", "kueue", "managementState"))
	switch {
	case state != common.Managed && state != common.Unmanaged:
		return "", nil
	case labelled:
		return fmt.Sprintf("Kueue label validation failed: label %q is set but empty", api.QueueLabel), nil
	}
	return fmt.Sprintf("Kueue label validation failed: missing required label %q", api.QueueLabel), nil
}

// denyLegacyProfile denies every request, since the webhook is only called for the dashboard's retired kinds of profile.
func denyLegacyProfile(_ context.Context, request admission.Request, _ *unstructured.Unstructured) (string, error) {
	retired := request.Kind
	current := api.HardwareProfile
	return fmt.Sprintf("%s/%s is not supported, please use %s/%s", retired.Group, retired.Kind, current.Group, current.Kind), nil
}

// Package conversion is the conversion webhook of the three kinds that have one.
package conversion

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/odhsim/odhsim/internal/api"
	dscv1 "github.com/odhsim/odhsim/internal/api/datasciencecluster/v1"
	dscv2 "github.com/odhsim/odhsim/internal/api/datasciencecluster/v2"
	dsciv1 "github.com/odhsim/odhsim/internal/api/dscinitialization/v1"
	dsciv2 "github.com/odhsim/odhsim/internal/api/dscinitialization/v2"
	kmmv1beta1 "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	kmmv1beta2 "github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/defects"
)

// Kinds are those whose versions differ.
var Kinds = []schema.GroupVersionKind{api.DataScienceCluster, api.DSCInitialization, api.PreflightValidation}

type converter struct{ defects *defects.Switches }

// Handler returns the webhook.
func Handler(switches *defects.Switches) http.Handler {
	c, registry := converter{switches}, conversion.NewRegistry()
	register(registry, api.DataScienceCluster, &dscv2.DataScienceCluster{}, &dscv1.DataScienceCluster{}, c.dscToV1, c.dscToV2)
	register(registry, api.DSCInitialization, &dsciv2.DSCInitialization{}, &dsciv1.DSCInitialization{}, dsciToV1, dsciToV2)
	register(registry, api.PreflightValidation, &kmmv1beta2.PreflightValidation{}, &kmmv1beta1.PreflightValidation{}, c.preflightToV1beta1, c.preflightToV1beta2)
	return conversion.NewWebhookHandler(api.Scheme, registry)
}

func register[New, Old client.Object](registry conversion.Registry, kind schema.GroupVersionKind, hub New, spoke Old, down func(New, Old), up func(Old, New)) {
	both, err := conversion.NewHubSpokeConverter(hub, conversion.NewSpokeConverter(spoke,
		func(_ context.Context, from New, to Old) error { down(from, to); return nil },
		func(_ context.Context, from Old, to New) error { up(from, to); return nil },
	))(api.Scheme)
	utilruntime.Must(err)
	utilruntime.Must(registry.RegisterConverter(kind.GroupKind(), both))
}

func dsciToV1(from *dsciv2.DSCInitialization, to *dsciv1.DSCInitialization) {
	to.ObjectMeta, to.Spec.Shared, to.Status = from.ObjectMeta, from.Spec.Shared, from.Status
	if from.Spec.DevFlags != nil {
		to.Spec.DevFlags = &dsciv1.DevFlags{DevFlags: *from.Spec.DevFlags}
	}
}

func dsciToV2(from *dsciv1.DSCInitialization, to *dsciv2.DSCInitialization) {
	to.ObjectMeta, to.Spec.Shared, to.Status = from.ObjectMeta, from.Spec.Shared, from.Status
	if from.Spec.DevFlags != nil {
		to.Spec.DevFlags = &from.Spec.DevFlags.DevFlags
	}
}

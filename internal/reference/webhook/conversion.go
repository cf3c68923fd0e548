package webhook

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

// ConvertedKinds are those whose versions differ.
var ConvertedKinds = []schema.GroupVersionKind{api.DataScienceCluster, api.DSCInitialization, api.PreflightValidation}

type converter struct{ defects *defects.Switches }

// Conversion returns the conversion webhook of the ConvertedKinds.
func Conversion(switches *defects.Switches) http.Handler {
	c := converter{switches}
	registry := conversion.NewRegistry()
	registerConverter(registry, api.DataScienceCluster, &dscv2.DataScienceCluster{}, &dscv1.DataScienceCluster{}, c.dscToV1, c.dscToV2)
	registerConverter(registry, api.DSCInitialization, &dsciv2.DSCInitialization{}, &dsciv1.DSCInitialization{}, dsciToV1, dsciToV2)
	registerConverter(registry, api.PreflightValidation, &kmmv1beta2.PreflightValidation{}, &kmmv1beta1.PreflightValidation{},
		c.preflightToV1beta1, c.preflightToV1beta2)
	return conversion.NewWebhookHandler(api.Scheme, registry)
}

func registerConverter[New, Old client.Object](
	registry conversion.Registry, kind schema.GroupVersionKind, hub New, spoke Old, toOld func(New, Old), toNew func(Old, New),
) {
	spokeConverter := conversion.NewSpokeConverter(spoke, neverFailing(toOld), neverFailing(toNew))
	build := conversion.NewHubSpokeConverter(hub, spokeConverter)
	bothWays, err := build(api.Scheme)
	utilruntime.Must(err)
	utilruntime.Must(registry.RegisterConverter(kind.GroupKind(), bothWays))
}

// neverFailing gives a conversion the signature that the library asks for.
func neverFailing[From, To any](convert func(From, To)) func(context.Context, From, To) error {
	return func(_ context.Context, from From, to To) error {
		convert(from, to)
		return nil
	}
}

func dsciToV1(from *dsciv2.DSCInitialization, to *dsciv1.DSCInitialization) {
	to.ObjectMeta = from.ObjectMeta
	to.Spec.Shared = from.Spec.Shared
	to.Status = from.Status
	if from.Spec.DevFlags != nil {
		to.Spec.DevFlags = &dsciv1.DevFlags{DevFlags: *from.Spec.DevFlags}
	}
}

func dsciToV2(from *dsciv1.DSCInitialization, to *dsciv2.DSCInitialization) {
	to.ObjectMeta = from.ObjectMeta
	to.Spec.Shared = from.Spec.Shared
	to.Status = from.Status
	if from.Spec.DevFlags != nil {
		to.Spec.DevFlags = &from.Spec.DevFlags.DevFlags
	}
}

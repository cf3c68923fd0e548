package webhook

import (
	"encoding/json"
	"fmt"
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/odhsim/odhsim/internal/release"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	dsciv1 "github.com/odhsim/odhsim/internal/api/dscinitialization/v1"
	dsciv2 "github.com/odhsim/odhsim/internal/api/dscinitialization/v2"
	"github.com/odhsim/odhsim/internal/defects"
)

// Converts reports whether a kind's versions differ by more than their name.
func Converts(kind schema.GroupKind) bool {
	return kind == api.DataScienceCluster.GroupKind() || kind == api.DSCInitialization.GroupKind() ||
		kind == api.PreflightValidation.GroupKind() || kind == api.PreflightValidationOCP.GroupKind()
}

type converter struct {
	release *release.Release
	defects *defects.Switches
}

// Conversion returns the conversion webhook. The library's own needs a Go type for each version, and so one release.
func Conversion(r *release.Release, switches *defects.Switches) http.Handler {
	return converter{release: r, defects: switches}
}

func (c converter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "the body is no ConversionReview", http.StatusBadRequest)
		return
	}
	converted, err := c.convertAll(review.Request)
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, ConvertedObjects: converted}
	review.Response.Result.Status = metav1.StatusSuccess
	if err != nil {
		review.Response.Result = metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}
	}
	review.Request = nil
	_ = json.NewEncoder(w).Encode(review)
}

func (c converter) convertAll(request *apiextensionsv1.ConversionRequest) ([]runtime.RawExtension, error) {
	var converted []runtime.RawExtension
	for _, given := range request.Objects {
		obj := &unstructured.Unstructured{}
		if err := obj.UnmarshalJSON(given.Raw); err != nil {
			return nil, err
		}
		wanted := api.Kind(request.DesiredAPIVersion, obj.GetKind())
		if err := c.convert(obj, wanted); err != nil {
			return nil, err
		}
		obj.SetGroupVersionKind(wanted)
		converted = append(converted, runtime.RawExtension{Object: obj})
	}
	return converted, nil
}

// convert changes an object in place. Each kind has two versions, so the one that is not wanted is the one that is given.
func (c converter) convert(obj *unstructured.Unstructured, wanted schema.GroupVersionKind) error {
	switch {
	case wanted.GroupKind() == api.DataScienceCluster.GroupKind():
		return c.convertDSC(obj, wanted)
	case wanted == api.DSCInitialization:
		return throughTypes(obj, dsciToV2)
	case wanted.GroupKind() == api.DSCInitialization.GroupKind():
		return throughTypes(obj, dsciToV1)
	case wanted == api.PreflightValidation:
		return throughTypes(obj, c.preflightToV1beta2)
	case wanted.GroupKind() == api.PreflightValidation.GroupKind():
		return throughTypes(obj, c.preflightToV1beta1)
	case wanted == api.PreflightValidationOCP:
		return throughTypes(obj, c.ocpToV1beta2)
	case wanted.GroupKind() == api.PreflightValidationOCP.GroupKind():
		return throughTypes(obj, c.ocpToV1beta1)
	}
	return fmt.Errorf("there is no conversion to %s", wanted)
}

func throughTypes[From, To any](obj *unstructured.Unstructured, convert func(*From, *To)) error {
	var from From
	if err := api.Reshape(obj.Object, &from); err != nil {
		return err
	}
	var to To
	convert(&from, &to)
	obj.Object = nil
	return api.Reshape(&to, &obj.Object)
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

package openshift

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
)

type compiledSchema struct {
	structure *structural.Structural
	validator validation.SchemaValidator
}

// compiledSchemas holds, for each workloadVersion that has been used, a function that compiles its schema once.
var compiledSchemas sync.Map

func (v workloadVersion) compiledSchema() (compiledSchema, error) {
	once := sync.OnceValues(func() (compiledSchema, error) {
		closed, err := v.closedSchema()
		if err != nil {
			return compiledSchema{}, err
		}
		return compile(closed)
	})
	first, _ := compiledSchemas.LoadOrStore(v, once)
	return first.(func() (compiledSchema, error))()
}

func compile(schema *jsonSchema) (compiledSchema, error) {
	var internal apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(schema, &internal, nil)
	if err != nil {
		return compiledSchema{}, err
	}
	structure, err := structural.NewStructural(&internal)
	if err != nil {
		return compiledSchema{}, err
	}
	validator, _, err := validation.NewSchemaValidator(&internal)
	return compiledSchema{structure: structure, validator: validator}, err
}

// decodeWorkload refuses or drops unknown fields, as the request asks, and fills in defaults.
func decodeWorkload(request admission.Request, obj *unstructured.Unstructured, schema compiledSchema) admission.Response {
	var options struct{ FieldValidation string }
	err := json.Unmarshal(request.Options.Raw, &options)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	// Writes of the status do not come here, so what they have stored must not be held against this one.
	status, hasStatus := obj.Object["status"]
	delete(obj.Object, "status")
	var complaints []string
	tracking := structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	for _, path := range pruning.PruneWithOptions(obj.Object, schema.structure, true, tracking) {
		complaints = append(complaints, fmt.Sprintf("unknown field %q", path))
	}
	if options.FieldValidation == metav1.FieldValidationStrict && len(complaints) > 0 {
		const strictFailure = "%[1]s in version %[2]q cannot be handled as a %[1]s: strict decoding error: %[3]s"
		message := fmt.Sprintf(strictFailure, request.Kind.Kind, request.Kind.Version, strings.Join(complaints, ", "))
		return refusal(apierrors.NewBadRequest(message))
	}
	if options.FieldValidation == metav1.FieldValidationIgnore {
		complaints = nil
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(obj.Object, schema.structure)
	defaulting.Default(obj.Object, schema.structure)
	if hasStatus {
		obj.Object["status"] = status
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, []byte(api.JSON(obj))).WithWarnings(complaints...)
}

// validateWorkload sees the object when the other webhooks have changed it.
func validateWorkload(_ admission.Request, obj *unstructured.Unstructured, schema compiledSchema) admission.Response {
	// A write of the object cannot change its status.
	delete(obj.Object, "status")
	// The API server would drop the nulls that another webhook has added.
	defaulting.PruneNonNullableNullsWithoutDefaults(obj.Object, schema.structure)
	defaulting.Default(obj.Object, schema.structure)
	problems := validation.ValidateCustomResource(nil, obj.Object, schema.validator)
	problems = append(problems, listtype.ValidateListSetsAndMaps(nil, schema.structure, obj.Object)...)
	if len(problems) > 0 {
		return refusal(apierrors.NewInvalid(obj.GroupVersionKind().GroupKind(), obj.GetName(), problems))
	}
	return admission.Allowed("")
}

func refusal(reason *apierrors.StatusError) admission.Response {
	response := admission.Denied("")
	response.Result = &reason.ErrStatus
	return response
}

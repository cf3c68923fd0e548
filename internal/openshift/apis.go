// Package openshift makes a plain Kubernetes look enough like OpenShift for the operators that odhsim runs.
package openshift

import (
	"slices"
	"strings"
	"sync"

	olmcrds "github.com/operator-framework/api/crds"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/release"
)

// An API is a kind that belongs to another project. Only the workloads have a closed schema.
type API struct {
	// APIVersion ends in one or more versions, separated by commas; the first is stored.
	APIVersion string
	Kind       string
	Plural     string
	Scope      apiextensionsv1.ResourceScope
}

const (
	cluster    = apiextensionsv1.ClusterScoped
	namespaced = apiextensionsv1.NamespaceScoped
)

// The platform reads these even where the operators that own them are not installed.
var (
	jobSetOperator = API{"operator.openshift.io/v1", "JobSetOperator", "jobsetoperators", cluster}
	kueueOperator  = API{"kueue.openshift.io/v1", "Kueue", "kueues", cluster}
)

// Facade lists the APIs that every simulated cluster serves.
var Facade = []API{
	{"config.openshift.io/v1", "APIServer", "apiservers", cluster},
	{"config.openshift.io/v1", "Authentication", "authentications", cluster},
	{"config.openshift.io/v1", "ClusterOperator", "clusteroperators", cluster},
	{"config.openshift.io/v1", "ClusterVersion", "clusterversions", cluster},
	{"config.openshift.io/v1", "Infrastructure", "infrastructures", cluster},
	{"config.openshift.io/v1", "Ingress", "ingresses", cluster},
	{"config.openshift.io/v1", "Proxy", "proxies", cluster},
	{"operator.openshift.io/v1", "IngressController", "ingresscontrollers", namespaced},
	jobSetOperator,
	{"route.openshift.io/v1", "Route", "routes", namespaced},
	{"template.openshift.io/v1", "Template", "templates", namespaced},
	{"image.openshift.io/v1", "ImageStream", "imagestreams", namespaced},
	{"build.openshift.io/v1", "BuildConfig", "buildconfigs", namespaced},
	{"security.openshift.io/v1", "SecurityContextConstraints", "securitycontextconstraints", cluster},
	{"console.openshift.io/v1", "ConsoleLink", "consolelinks", cluster},
	{"user.openshift.io/v1", "Group", "groups", cluster},
	{"oauth.openshift.io/v1", "OAuthClient", "oauthclients", cluster},
	{"monitoring.coreos.com/v1", "PodMonitor", "podmonitors", namespaced},
	{"monitoring.coreos.com/v1", "PrometheusRule", "prometheusrules", namespaced},
	{"monitoring.coreos.com/v1", "ServiceMonitor", "servicemonitors", namespaced},
	{"networking.istio.io/v1", "DestinationRule", "destinationrules", namespaced},
	{"networking.istio.io/v1alpha3", "EnvoyFilter", "envoyfilters", namespaced},
	{"gateway.networking.k8s.io/v1", "Gateway", "gateways", namespaced},
	{"gateway.networking.k8s.io/v1", "GatewayClass", "gatewayclasses", cluster},
	{"gateway.networking.k8s.io/v1", "HTTPRoute", "httproutes", namespaced},
	{"jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets", namespaced},
	kueueOperator,
	{"kueue.x-k8s.io/v1beta1", "ClusterQueue", "clusterqueues", cluster},
	{"kueue.x-k8s.io/v1beta1", "LocalQueue", "localqueues", namespaced},
	{"kueue.x-k8s.io/v1beta1", "ResourceFlavor", "resourceflavors", cluster},
	{"kubeflow.org/v1,v1alpha1,v1beta1", "Notebook", "notebooks", namespaced},
	{"kubeflow.org/v1", "PyTorchJob", "pytorchjobs", namespaced},
	{"serving.kserve.io/v1beta1", "InferenceService", "inferenceservices", namespaced},
	{"serving.kserve.io/v1alpha1", "LLMInferenceService", "llminferenceservices", namespaced},
	{"serving.kserve.io/v1alpha1", "ServingRuntime", "servingruntimes", namespaced},
	{"serving.kserve.io/v1alpha1", "ClusterServingRuntime", "clusterservingruntimes", cluster},
	{"ray.io/v1,v1alpha1", "RayCluster", "rayclusters", namespaced},
	{"ray.io/v1,v1alpha1", "RayJob", "rayjobs", namespaced},
	{"dashboard.opendatahub.io/v1", "AcceleratorProfile", "acceleratorprofiles", namespaced},
	{"dashboard.opendatahub.io/v1alpha1", "HardwareProfile", "hardwareprofiles", namespaced},
}

// Kinds that the operator only looks for.
var (
	ArgoWorkflow = API{"argoproj.io/v1alpha1", "Workflow", "workflows", namespaced}
	CodeFlare    = API{api.ComponentGroup.String(), "CodeFlare", "codeflares", cluster}
)

// kueueAPIs are those that come with Kueue, besides the three that the facade has. Package kueue has their CRDs.
var kueueAPIs = []API{
	{"kueue.x-k8s.io/v1beta2", "Cohort", "cohorts", cluster},
	{"kueue.x-k8s.io/v1beta2", "Workload", "workloads", namespaced},
	{"kueue.x-k8s.io/v1beta2", "WorkloadPriorityClass", "workloadpriorityclasses", cluster},
}

// APINamed returns the API of a kind that odhsim can serve. A kind may be followed by a dot and its group.
func APINamed(kind string) (API, bool) {
	all := slices.Concat(Facade, kueueAPIs, []API{ArgoWorkflow, CodeFlare})
	for _, prerequisite := range Prerequisites {
		all = append(all, prerequisite.APIs...)
	}
	for _, candidate := range all {
		if candidate.Kind == kind || candidate.GVK().GroupKind().String() == kind {
			return candidate, true
		}
	}
	return API{}, false
}

// MustAPI is APINamed for a kind that is written in the code.
func MustAPI(kind string) API {
	found, ok := APINamed(kind)
	if !ok {
		panic("no API of kind " + kind)
	}
	return found
}

// GVK is the stored version of the kind.
func (a API) GVK() schema.GroupVersionKind {
	stored, _, _ := strings.Cut(a.APIVersion, ",")
	return api.Kind(stored, a.Kind)
}

// CRDName is the name of the kind's CRD.
func (a API) CRDName() string { return a.Plural + "." + a.GVK().Group }

var shortNames = map[string][]string{"InferenceService": {"isvc"}, "LLMInferenceService": {"llmisvc"}}

// CRD returns a definition that accepts any content. For a workload, EnforceSchemas does the rest.
func (a API) CRD() *apiextensionsv1.CustomResourceDefinition {
	group, versions, _ := strings.Cut(a.APIVersion, "/")
	names := apiextensionsv1.CustomResourceDefinitionNames{Kind: a.Kind, Plural: a.Plural, ShortNames: shortNames[a.Kind]}
	content := a.openSchema()
	crd := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: api.CRD.GroupVersion().String(), Kind: api.CRD.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: a.CRDName()},
		Spec:       apiextensionsv1.CustomResourceDefinitionSpec{Group: group, Scope: a.Scope, Names: names},
	}
	if strings.HasSuffix(group, ".k8s.io") {
		crd.Annotations = map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, a stand-in"}
	}
	if _, isWorkload := api.WorkloadOf(a.GVK().GroupKind()); isWorkload {
		crd.Annotations = map[string]string{enforcedAnnotation: "enforced by the webhook " + SchemaWebhook}
	}
	withStatus := apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	for i, version := range strings.Split(versions, ",") {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: version, Served: true, Storage: i == 0,
			Schema:                   &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: content.DeepCopy()},
			Subresources:             withStatus.DeepCopy(),
			AdditionalPrinterColumns: a.columns(),
		})
	}
	return crd
}

// CRDIn returns the definition as a release serves it, or nil if that has no such kind.
func (a API) CRDIn(r *release.Release) *apiextensionsv1.CustomResourceDefinition {
	versions := r.APIs[a.CRDName()].Versions
	if versions != nil && len(versions) == 0 {
		return nil
	}
	if versions != nil {
		a.APIVersion = a.GVK().Group + "/" + strings.Join(versions, ",")
	}
	crd := a.CRD()
	if IsEnforced(crd) {
		crd.Annotations[releaseAnnotation] = r.Name
	}
	return crd
}

// CRDs returns the facade's definitions for a release, and OLM's. Do not change them.
func CRDs(r *release.Release) []*apiextensionsv1.CustomResourceDefinition {
	crds := slices.Clone(olmCRDs())
	for _, facade := range Facade {
		crd := facade.CRDIn(r)
		if crd != nil {
			crds = append(crds, crd)
		}
	}
	return crds
}

// olmCRDs leaves out the Operator, which is in scope.
var olmCRDs = sync.OnceValue(func() []*apiextensionsv1.CustomResourceDefinition {
	crds := []*apiextensionsv1.CustomResourceDefinition{
		olmcrds.ClusterServiceVersion(), olmcrds.Subscription(), olmcrds.CatalogSource(), olmcrds.InstallPlan(),
		olmcrds.OperatorCondition(), olmcrds.OperatorGroup(), olmcrds.OLMConfig(),
	}
	for i, crd := range crds {
		crds[i] = crd.DeepCopy()
		// Descriptions are most of a megabyte, which the API server would parse many times over.
		release.WalkSchemas(crds[i], func(_ string, schema *apiextensionsv1.JSONSchemaProps) { schema.Description = "" })
	}
	return crds
})

// Package engine is what the reference's Open Data Hub controllers share: their view of the cluster, the status
// model, and applying and collecting objects.
package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/lib/version"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	dsciv2 "github.com/odhsim/odhsim/internal/api/dscinitialization/v2"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/openshift"
)

// Env is the operator's surroundings, and what it learns of them when it starts.
type Env struct {
	Manager manager.Manager
	// Client writes, and reads unstructured objects from the server. Cache reads them from informers.
	Client  client.Client
	Cache   client.Reader
	Flavour api.Flavour
	Release common.Release
	Defects *defects.Switches

	cachedNamespaces []string
}

// NewEnv reads the release and the application namespace, as the operator does once at start.
func NewEnv(ctx context.Context, mgr manager.Manager, flavour api.Flavour, switches *defects.Switches) (*Env, error) {
	e := &Env{Manager: mgr, Client: mgr.GetClient(), Cache: mgr.GetCache(), Flavour: flavour, Defects: switches}
	applications, err := e.LabelledApplicationsNamespace(ctx)
	if err != nil {
		return nil, err
	}
	if applications == "" {
		applications = flavour.ApplicationsNamespace
	}
	e.cachedNamespaces = []string{applications, flavour.OperatorNamespace, api.RHOAI.MonitoringNamespace, openshift.OperatorsNamespace, IngressNamespace}
	e.Release.Name = flavour.Product
	e.Release.Version, err = e.installedVersion(ctx)
	return e, err
}

// IngressNamespace holds the gateways.
const IngressNamespace = "openshift-ingress"

func (e *Env) installedVersion(ctx context.Context) (version.OperatorVersion, error) {
	csvs := api.List(api.ClusterServiceVersion)
	err := e.Client.List(ctx, csvs, client.InNamespace(e.Flavour.OperatorNamespace))
	for _, csv := range csvs.Items {
		owned, _, _ := unstructured.NestedSlice(csv.Object, "spec", "customresourcedefinitions", "owned")
		if slices.ContainsFunc(owned, func(crd any) bool { return api.Contains(crd, map[string]any{"kind": api.DataScienceCluster.Kind}) }) {
			parsed, err := semver.Parse(api.Text(&csv, "spec", "version"))
			return version.OperatorVersion{Version: parsed}, err
		}
	}
	return version.OperatorVersion{}, err
}

// LabelledApplicationsNamespace returns the namespace that is labelled as the applications', or "".
func (e *Env) LabelledApplicationsNamespace(ctx context.Context) (string, error) {
	var labelled corev1.NamespaceList
	if err := e.Manager.GetAPIReader().List(ctx, &labelled, client.MatchingLabels{api.ApplicationNamespaceLabel: "true"}); err != nil || len(labelled.Items) == 0 {
		return "", err
	}
	if len(labelled.Items) > 1 {
		return "", errors.New("only support max. one namespace with label: " + api.ApplicationNamespaceLabel + "=true")
	}
	return labelled.Items[0].Name, nil
}

// Blind reports whether the real operator's cache would lack a namespace.
func (e *Env) Blind(namespace string) bool {
	return !slices.Contains(e.cachedNamespaces, namespace) &&
		e.Defects.Hit(defects.NamespaceOutsideCache, "namespace %q was not labelled %s=true when the operator started", namespace, api.ApplicationNamespaceLabel)
}

// Only returns the one cached object of a kind, or nil.
func (e *Env) Only(ctx context.Context, kind schema.GroupVersionKind) (*unstructured.Unstructured, error) {
	list := api.List(kind)
	if err := e.Cache.List(ctx, list); err != nil || len(list.Items) == 0 {
		return nil, err
	}
	return &list.Items[0], nil
}

// DSCI returns the DSCInitialization, or nil if there is none that the operator can read.
func (e *Env) DSCI(ctx context.Context) (*dsciv2.DSCInitialization, error) {
	obj, err := e.Only(ctx, api.DSCInitialization)
	if obj == nil {
		return nil, err
	}
	dsci := &dsciv2.DSCInitialization{}
	if unreadable := api.Reshape(obj, dsci); unreadable != nil {
		e.Defects.Hit(defects.UnreadableAdmitted, "the DSCInitialization is ignored: %v", unreadable)
		return nil, err
	}
	return dsci, nil
}

// ErrNoDSCI reads as the API's own error would.
var ErrNoDSCI = Unmet(`dscinitializations.dscinitialization.opendatahub.io "" not found`)

// ApplicationsNamespace returns the namespace that components run in.
func (e *Env) ApplicationsNamespace(ctx context.Context) (string, error) {
	dsci, err := e.DSCI(ctx)
	if dsci == nil {
		return "", errors.Join(err, ErrNoDSCI)
	}
	return string(dsci.Spec.ApplicationsNamespace), nil
}

// Find reads one object from reader. It is nil if the object, or its kind, does not exist.
func Find(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error) {
	obj := api.Object(kind, namespace, name)
	if err := reader.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
		return nil, IgnoreAbsent(err)
	}
	return obj, nil
}

// IgnoreAbsent drops an error that says an object or a kind does not exist.
func IgnoreAbsent(err error) error {
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	return err
}

// OperatorVersion returns the version of another operator, or "" if it is not installed.
func (e *Env) OperatorVersion(ctx context.Context, name string) (string, error) {
	conditions := api.List(api.OperatorCondition)
	err := e.Cache.List(ctx, conditions)
	for _, condition := range conditions.Items {
		if found, matches := strings.CutPrefix(condition.GetName(), name+"."); matches {
			return found, nil
		}
	}
	return "", err
}

// Serves reports whether a kind's CRD is there, is staying, and has ever stored the wanted version.
func (e *Env) Serves(ctx context.Context, kind openshift.API) (bool, error) {
	crd, err := Find(ctx, e.Cache, api.CRD, "", kind.CRDName())
	if crd == nil {
		return false, err
	}
	stored, _, _ := unstructured.NestedStringSlice(crd.Object, "status", "storedVersions")
	established := api.StatusOf(crd).Condition("Established")
	return crd.GetDeletionTimestamp() == nil && slices.Contains(stored, kind.GVK().Version) && established != nil && established.Status == "True", nil
}

// ClusterDomain returns the domain of the cluster's routes.
func (e *Env) ClusterDomain(ctx context.Context) (string, error) {
	ingress, err := Find(ctx, e.Client, openshift.MustAPI("Ingress").GVK(), "", "cluster")
	if ingress == nil {
		return "", errors.Join(err, errors.New("failed fetching cluster's ingress details"))
	}
	for _, field := range []string{"appsDomain", "domain"} {
		if domain := api.Text(ingress, "spec", field); domain != "" {
			return domain, nil
		}
	}
	return "", errors.New("spec.domain not found or empty")
}

// DefaultReplicas is one where the cluster says that it has a single node, and two elsewhere.
func (e *Env) DefaultReplicas(ctx context.Context) int32 {
	infrastructure, _ := Find(ctx, e.Client, openshift.MustAPI("Infrastructure").GVK(), "", "cluster")
	if infrastructure != nil && api.Text(infrastructure, "status", "controlPlaneTopology") == "SingleReplica" {
		return 1
	}
	return 2
}

// Unmet is a failure that only a change in the cluster can end, so it is reported and not retried.
type Unmet string

func (u Unmet) Error() string { return string(u) }

// Unmetf formats an Unmet.
func Unmetf(format string, args ...any) Unmet { return Unmet(fmt.Sprintf(format, args...)) }

// UnmetList joins several failures as the operator does.
func UnmetList(items []string) Unmet {
	noun := "errors"
	if len(items) == 1 {
		noun = "error"
	}
	return Unmetf("%d %s occurred:\n\t* %s\n\n", len(items), noun, strings.Join(items, "\n\t* "))
}

// KueueLabels put a namespace under Kueue: the current label, and the older one.
var KueueLabels = []string{"kueue.openshift.io/managed", "kueue-managed"}

// InKueue reports whether a namespace is under Kueue.
func InKueue(namespace client.Object) bool {
	return slices.ContainsFunc(KueueLabels, func(label string) bool { return namespace.GetLabels()[label] == "true" })
}

// Package engine is what the reference's Open Data Hub controllers share: their view of the cluster, the status
// model, and applying and collecting objects.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/lib/version"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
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
	// Client writes, and reads unstructured objects from the server.
	Client client.Client
	// Cache reads from informers, so its answers may be a moment old.
	Cache client.Reader
	// Server reads typed objects too from the server.
	Server  client.Reader
	Events  events.EventRecorder
	Flavour api.Flavour
	// Release is the one that the reference plays.
	Release *release.Release
	// Installed is what the operator reports as its release.
	Installed common.Release
	Defects   *defects.Switches

	cachedNamespaces []string
}

// NewEnv returns the surroundings of an operator that runs in mgr.
func NewEnv(
	ctx context.Context, mgr manager.Manager, r *release.Release, flavour api.Flavour, switches *defects.Switches,
) (*Env, error) {
	e := &Env{
		Manager: mgr,
		Client:  mgr.GetClient(),
		Cache:   mgr.GetCache(),
		Server:  mgr.GetAPIReader(),
		Events:  mgr.GetEventRecorder("opendatahub-operator"),
		Flavour: flavour,
		Release: r,
		Defects: switches,
	}
	if err := e.ReadInstallation(ctx); err != nil {
		return nil, err
	}
	return e, nil
}

// ReadInstallation reads the release and the application namespace, as the operator does once at start.
func (e *Env) ReadInstallation(ctx context.Context) error {
	applications, err := e.LabelledApplicationsNamespace(ctx)
	if err != nil {
		return err
	}
	e.cachedNamespaces = []string{
		cmp.Or(applications, e.Flavour.ApplicationsNamespace),
		e.Flavour.OperatorNamespace,
		api.RHOAI.MonitoringNamespace,
		openshift.OperatorsNamespace,
		IngressNamespace,
	}
	installed, err := e.installedVersion(ctx)
	if err != nil {
		return fmt.Errorf("reading the installed version: %w", err)
	}
	e.Installed = common.Release{Name: e.Flavour.Product, Version: version.OperatorVersion{Version: installed}}
	return nil
}

// IngressNamespace holds the gateways.
const IngressNamespace = "openshift-ingress"

// installedVersion returns the version of the ClusterServiceVersion that owns the DataScienceCluster, or 0.0.0.
func (e *Env) installedVersion(ctx context.Context) (semver.Version, error) {
	csvs := api.List(api.ClusterServiceVersion)
	if err := e.Client.List(ctx, csvs, client.InNamespace(e.Flavour.OperatorNamespace)); err != nil {
		return semver.Version{}, err
	}
	for _, csv := range csvs.Items {
		owned, _, _ := unstructured.NestedSlice(csv.Object, "spec", "customresourcedefinitions", "owned")
		for _, crd := range owned {
			if api.Contains(crd, Fields{"kind": api.DataScienceCluster.Kind}) {
				return semver.Parse(api.Text(&csv, "spec", "version"))
			}
		}
	}
	return semver.Version{}, nil
}

// LabelledApplicationsNamespace returns the namespace that is labelled as the applications', or "".
func (e *Env) LabelledApplicationsNamespace(ctx context.Context) (string, error) {
	var labelled corev1.NamespaceList
	if err := e.Server.List(ctx, &labelled, client.MatchingLabels{api.ApplicationNamespaceLabel: "true"}); err != nil {
		return "", err
	}
	switch len(labelled.Items) {
	case 0:
		return "", nil
	case 1:
		return labelled.Items[0].Name, nil
	default:
		return "", errors.New("only support max. one namespace with label: " + api.ApplicationNamespaceLabel + "=true")
	}
}

// OutsideCache reports whether the real operator's cache would lack a namespace.
func (e *Env) OutsideCache(namespace string) bool {
	if slices.Contains(e.cachedNamespaces, namespace) {
		return false
	}
	return e.Defects.Hit(defects.NamespaceOutsideCache,
		"namespace %q was not labelled %s=true when the operator started", namespace, api.ApplicationNamespaceLabel)
}

// Singleton returns the one cached object of a kind, or nil.
func (e *Env) Singleton(ctx context.Context, kind schema.GroupVersionKind) (*unstructured.Unstructured, error) {
	list := api.List(kind)
	if err := e.Cache.List(ctx, list); err != nil {
		return nil, err
	}
	if len(list.Items) == 0 {
		return nil, nil
	}
	return &list.Items[0], nil
}

// DSCI returns the DSCInitialization, or nil if there is none that the operator can read.
func (e *Env) DSCI(ctx context.Context) (*dsciv2.DSCInitialization, error) {
	obj, err := e.Singleton(ctx, api.DSCInitialization)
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

// ErrNoDSCI says that there is no DSCInitialization, in the words of the API's own error.
var ErrNoDSCI = TerminalError(`dscinitializations.dscinitialization.opendatahub.io "" not found`)

// ApplicationsNamespace returns the namespace that components run in.
func (e *Env) ApplicationsNamespace(ctx context.Context) (string, error) {
	dsci, err := e.DSCI(ctx)
	if dsci == nil {
		return "", errors.Join(err, ErrNoDSCI)
	}
	return string(dsci.Spec.ApplicationsNamespace), nil
}

// Find reads one object from reader. It is nil if the object, or its kind, does not exist.
func Find(
	ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, namespace, name string,
) (*unstructured.Unstructured, error) {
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

// Serves reports whether a kind's CRD is there, is staying, and has the wanted version.
func (e *Env) Serves(ctx context.Context, kind openshift.API) (bool, error) {
	crd, err := Find(ctx, e.Cache, api.CRD, "", kind.CRDName())
	if crd == nil {
		return false, err
	}
	if crd.GetDeletionTimestamp() != nil || !HasTrueCondition(crd, "Established") {
		return false, nil
	}
	wanted := kind.GVK().Version
	stored, _, _ := unstructured.NestedStringSlice(crd.Object, "status", "storedVersions")
	if slices.Contains(stored, wanted) {
		return true, nil
	}
	if !e.Release.Has("served-crd-versions") {
		return false, nil
	}
	// The cache does not keep a CRD's versions.
	crd, err = Find(ctx, e.Client, api.CRD, "", kind.CRDName())
	if crd == nil {
		return false, err
	}
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	isWanted := func(version any) bool { return api.Contains(version, Fields{"name": wanted, "served": true}) }
	return slices.ContainsFunc(versions, isWanted), nil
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

// A TerminalError is a failure that only a change in the cluster can end, so it is reported and not retried.
type TerminalError string

func (u TerminalError) Error() string { return string(u) }

// ErrPreconditions ends a pass whose other conditions say what is missing.
const ErrPreconditions = TerminalError("pre-conditions not met, see status conditions for details")

// TerminalErrorf formats a TerminalError.
func TerminalErrorf(format string, args ...any) TerminalError {
	return TerminalError(fmt.Sprintf(format, args...))
}

// JoinFailures joins several failures as the operator does.
func JoinFailures(items []string) TerminalError {
	noun := "errors"
	if len(items) == 1 {
		noun = "error"
	}
	return TerminalErrorf("%d %s occurred:\n\t* %s\n\n", len(items), noun, strings.Join(items, "\n\t* "))
}

// KueueLabels put a namespace under Kueue: the current label, and the older one.
var KueueLabels = []string{"kueue.openshift.io/managed", "kueue-managed"}

// InKueue reports whether a namespace is under Kueue.
func InKueue(namespace client.Object) bool {
	return slices.ContainsFunc(KueueLabels, func(label string) bool { return namespace.GetLabels()[label] == "true" })
}

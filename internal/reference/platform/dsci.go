package platform

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	dsciv2 "github.com/odhsim/odhsim/internal/api/dscinitialization/v2"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	dsciFieldManager = "dscinitialization.opendatahub.io"
	dsciFinalizer    = dsciFieldManager + "/finalizer"
)

// reservedNames collide with keys that the real controller uses for other work.
var reservedNames = []string{"prometheus", "backup", "addon-managed-odh-parameters"}

// addDSCIController prepares the namespaces, services and defaults that the DSCInitialization asks for.
func addDSCIController(env *engine.Env) error {
	deleted := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	}
	specOrLabels := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{})
	namedAfterNamespace := func(obj client.Object) bool { return obj.GetName() == obj.GetNamespace() }
	watches := []engine.Watch{
		{Kind: api.DSCInitialization, Changes: specOrLabels},
		{Kind: networkPolicy, Objects: namedAfterNamespace},
		{Kind: api.Auth, Changes: deleted},
		{Kind: api.GatewayConfig, Changes: deleted},
		{Kind: api.HardwareProfile, Objects: engine.Named(api.DefaultProfile), Changes: deleted},
	}
	if env.Release.Has("monitoring-readiness") {
		watches = append(watches, engine.Watch{Kind: api.Monitoring})
	}
	return env.AddSingleton("dscinitialization", watches, func(ctx context.Context) error { return reconcileDSCI(ctx, env) })
}

func reconcileDSCI(ctx context.Context, env *engine.Env) error {
	dsci, err := env.DSCI(ctx)
	if dsci == nil {
		return err
	}
	return dsciPass{Env: env, dsci: dsci}.run(ctx)
}

type dsciPass struct {
	*engine.Env
	dsci *dsciv2.DSCInitialization
}

func (p dsciPass) run(ctx context.Context) error {
	if p.dsci.DeletionTimestamp != nil {
		removed := controllerutil.RemoveFinalizer(p.dsci, dsciFinalizer)
		if !removed {
			return nil
		}
		return client.IgnoreNotFound(p.Client.Update(ctx, p.dsci))
	}
	added := controllerutil.AddFinalizer(p.dsci, dsciFinalizer)
	if added {
		// The update goes through the Go type, as the real one does, so it also writes defaults and respells values.
		if err := p.Client.Update(ctx, p.dsci); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if p.dsci.Status.Conditions == nil {
		if err := p.writeStatus(ctx, "Progressing", "ReconcileInit", "Initializing DSCInitialization resource"); err != nil {
			return err
		}
	}
	if err := p.applyNamespaces(ctx); err != nil {
		return p.reportFailure(ctx, err)
	}
	name := p.dsci.Name
	if slices.Contains(reservedNames, name) && p.Defects.Hit(defects.ReservedDSCIName, "the DSCInitialization is named %q", name) {
		return nil
	}
	if err := p.applyMonitoring(ctx); err != nil {
		return err
	}
	if err := p.createDefaults(ctx); err != nil {
		return err
	}
	return p.writeStatus(ctx, "Ready", "ReconcileCompleted", "Reconcile completed successfully")
}

// reportFailure puts a failure in an event and in the status, unless its cause is a stale cache or a shutdown.
func (p dsciPass) reportFailure(ctx context.Context, failure error) error {
	if apierrors.IsConflict(failure) || ctx.Err() != nil {
		return failure
	}
	message := "failed to create operator resources for instance " + p.dsci.Name + ": " + failure.Error()
	p.Warn(p.dsci, "DSCInitializationReconcileError", message)
	err := p.writeStatus(ctx, "Error", "ReconcileFailed", failure.Error())
	return errors.Join(failure, err)
}

var dsciConditions = []struct {
	name           string
	ready, unready metav1.ConditionStatus
}{
	{"ReconcileComplete", metav1.ConditionTrue, metav1.ConditionUnknown},
	{"Available", metav1.ConditionTrue, metav1.ConditionFalse},
	{"Progressing", metav1.ConditionFalse, metav1.ConditionTrue},
	{"Degraded", metav1.ConditionFalse, metav1.ConditionFalse},
	{"Upgradeable", metav1.ConditionTrue, metav1.ConditionUnknown},
}

func (p dsciPass) writeStatus(ctx context.Context, phase, reason, message string) error {
	status := dsciv2.Status{Phase: phase, Release: p.Installed}
	for _, row := range dsciConditions {
		condition := common.Condition{Type: row.name, Status: row.unready, Reason: reason, Message: message}
		if phase == "Ready" {
			condition.Status = row.ready
		}
		status.Conditions = append(status.Conditions, condition)
	}
	if phase == "Ready" && p.Release.Has("monitoring-readiness") {
		repeated, err := p.monitoringConditions(ctx)
		if err != nil {
			return err
		}
		status.Conditions = append(status.Conditions, repeated...)
	}
	before := common.Status{Conditions: p.dsci.Status.Conditions}
	for i := range status.Conditions {
		condition := &status.Conditions[i]
		condition.LastTransitionTime = metav1.Now()
		old := before.Condition(condition.Type)
		if old != nil && old.Status == condition.Status {
			condition.LastTransitionTime = old.LastTransitionTime
		}
	}
	if equality.Semantic.DeepEqual(status, p.dsci.Status) {
		return nil
	}
	p.dsci.Status = status
	return client.IgnoreNotFound(p.Client.Status().Update(ctx, p.dsci))
}

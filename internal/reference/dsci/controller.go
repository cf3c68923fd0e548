// Package dsci reconciles the DSCInitialization.
package dsci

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
	fieldManager = "dscinitialization.opendatahub.io"
	finalizer    = fieldManager + "/finalizer"
)

// reservedNames collide with keys that the real controller uses for other work.
var reservedNames = []string{"prometheus", "backup", "addon-managed-odh-parameters"}

// Add adds the controller.
func Add(env *engine.Env) error {
	deleted := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	}
	return env.AddSingleton("dscinitialization", []engine.Watch{
		{Kind: api.DSCInitialization, When: predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{})},
		{Kind: networkPolicy, Only: func(obj client.Object) bool { return obj.GetName() == obj.GetNamespace() }},
		{Kind: api.Auth, When: deleted},
		{Kind: api.GatewayConfig, When: deleted},
		{Kind: api.HardwareProfile, Only: engine.Named(api.DefaultProfile), When: deleted},
	}, func(ctx context.Context) error {
		dsci, err := env.DSCI(ctx)
		if dsci == nil {
			return err
		}
		return pass{env, dsci}.run(ctx)
	})
}

type pass struct {
	*engine.Env
	dsci *dsciv2.DSCInitialization
}

func (p pass) run(ctx context.Context) error {
	// The update goes through the Go type, as the real one does, so it also writes defaults and respells values.
	if p.dsci.DeletionTimestamp != nil {
		if controllerutil.RemoveFinalizer(p.dsci, finalizer) {
			return client.IgnoreNotFound(p.Client.Update(ctx, p.dsci))
		}
		return nil
	}
	if controllerutil.AddFinalizer(p.dsci, finalizer) {
		if err := p.Client.Update(ctx, p.dsci); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if p.dsci.Status.Conditions == nil {
		if err := p.report(ctx, "Progressing", "ReconcileInit", "Initializing DSCInitialization resource"); err != nil {
			return err
		}
	}
	if err := p.applyNamespaces(ctx); err != nil {
		if apierrors.IsConflict(err) || ctx.Err() != nil {
			return err
		}
		p.Warn(p.dsci, "DSCInitializationReconcileError", "failed to create operator resources for instance "+p.dsci.Name+": "+err.Error())
		return errors.Join(err, p.report(ctx, "Error", "ReconcileFailed", err.Error()))
	}
	if slices.Contains(reservedNames, p.dsci.Name) && p.Defects.Hit(defects.ReservedDSCIName, "the DSCInitialization is named %q", p.dsci.Name) {
		return nil
	}
	if err := p.applyMonitoring(ctx); err != nil {
		return err
	}
	if err := p.createDefaults(ctx); err != nil {
		return err
	}
	return p.report(ctx, "Ready", "ReconcileCompleted", "Reconcile completed successfully")
}

var conditions = []struct {
	name           string
	ready, unready metav1.ConditionStatus
}{
	{"ReconcileComplete", metav1.ConditionTrue, metav1.ConditionUnknown},
	{"Available", metav1.ConditionTrue, metav1.ConditionFalse},
	{"Progressing", metav1.ConditionFalse, metav1.ConditionTrue},
	{"Degraded", metav1.ConditionFalse, metav1.ConditionFalse},
	{"Upgradeable", metav1.ConditionTrue, metav1.ConditionUnknown},
}

func (p pass) report(ctx context.Context, phase, reason, message string) error {
	status := dsciv2.Status{Phase: phase, Release: p.Release}
	for _, row := range conditions {
		condition := common.Condition{Type: row.name, Status: row.unready, Reason: reason, Message: message, LastTransitionTime: metav1.Now()}
		if phase == "Ready" {
			condition.Status = row.ready
		}
		if old := (common.Status{Conditions: p.dsci.Status.Conditions}).Condition(row.name); old != nil && old.Status == condition.Status {
			condition.LastTransitionTime = old.LastTransitionTime
		}
		status.Conditions = append(status.Conditions, condition)
	}
	if equality.Semantic.DeepEqual(status, p.dsci.Status) {
		return nil
	}
	p.dsci.Status = status
	return client.IgnoreNotFound(p.Client.Status().Update(ctx, p.dsci))
}

// Package preflight reconciles KMM's PreflightValidation.
package preflight

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/registry"
)

// DefaultRequeue is how long KMM waits before it checks an unverified Module again.
const DefaultRequeue = 180 * time.Second

type reconciler struct {
	client.Client
	live     client.Reader
	registry *registry.Registry
	defects  *defects.Switches
	requeue  func() time.Duration
	// kernels holds the kernel that each object's entries were first checked for.
	kernels map[string]checkedKernel
}

type checkedKernel struct {
	uid    types.UID
	kernel string
}

// Add adds the controllers of PreflightValidations and of their pods.
func Add(mgr manager.Manager, reg *registry.Registry, switches *defects.Switches, requeue func() time.Duration) error {
	r := &reconciler{mgr.GetClient(), mgr.GetAPIReader(), reg, switches, requeue, map[string]checkedKernel{}}
	changed := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	err := builder.ControllerManagedBy(mgr).For(&v1beta2.PreflightValidation{}, changed).Owns(&corev1.Pod{}).
		Watches(&kmm.Module{}, handler.EnqueueRequestsFromMapFunc(r.everyValidation), changed).Complete(r)
	if err != nil {
		return err
	}
	return addPodFollower(mgr)
}

func (r *reconciler) everyValidation(ctx context.Context, _ client.Object) (all []reconcile.Request) {
	var validations v1beta2.PreflightValidationList
	_ = r.List(ctx, &validations, client.UnsafeDisableDeepCopy)
	for _, validation := range validations.Items {
		all = append(all, reconcile.Request{NamespacedName: client.ObjectKey{Name: validation.Name}})
	}
	return all
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	defer controllers.BeginPass(ctx)()
	p := &pass{reconciler: r, validation: &v1beta2.PreflightValidation{}}
	if err := r.live.Get(ctx, request.NamespacedName, p.validation); err != nil || p.validation.DeletionTimestamp != nil {
		if client.IgnoreNotFound(err) == nil {
			delete(r.kernels, request.Name)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := p.run(ctx); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if slices.ContainsFunc(p.checks, func(c *check) bool { return !c.verified }) {
		return reconcile.Result{RequeueAfter: r.requeue()}, nil
	}
	return reconcile.Result{}, nil
}

// A pass takes all unverified Modules through each stage together, so its writes do not grow with their number.
type pass struct {
	*reconciler
	validation *v1beta2.PreflightValidation
	entries    []v1beta2.ModuleStatus
	checks     []*check
}

func (p *pass) run(ctx context.Context) error {
	if err := p.listEntries(ctx); err != nil {
		return err
	}
	for _, stage := range stages {
		due := slices.DeleteFunc(slices.Clone(p.checks), func(c *check) bool { return c.driver == nil || !stage.applies(c) })
		if err := p.write(ctx, due, func(c *check) { c.entry.VerificationStage = stage.name }); err != nil {
			return err
		}
		for _, c := range due {
			stage.run(ctx, p, c)
		}
	}
	err := p.write(ctx, p.checks, func(c *check) {
		if c.entry.StatusReason = c.reason; c.verified {
			c.entry.VerificationStatus = metav1.ConditionTrue
			c.entry.StatusReason = fmt.Sprintf("Verification successful (%s), this Module will not be verified again in this Preflight CR", c.reason)
		}
	})
	if err != nil {
		return err
	}
	return p.write(ctx, p.checks, func(c *check) {
		if c.entry.VerificationStage = v1beta2.StageRequeued; c.verified {
			c.entry.VerificationStage = v1beta2.StageDone
		}
	})
}

// listEntries gives each Module an entry, keeping the order of those there are, and starts a check for the unverified.
func (p *pass) listEntries(ctx context.Context) error {
	var list kmm.ModuleList
	if err := p.live.List(ctx, &list); err != nil {
		return err
	}
	modules, listed := map[client.ObjectKey]*kmm.Module{}, map[client.ObjectKey]bool{}
	for i, module := range list.Items {
		if module.DeletionTimestamp == nil {
			modules[client.ObjectKeyFromObject(&module)] = &list.Items[i]
		}
	}
	keyOf := func(entry v1beta2.ModuleStatus) client.ObjectKey {
		return client.ObjectKey{Namespace: entry.Namespace, Name: entry.Name}
	}
	add := func(entry v1beta2.ModuleStatus) {
		if key := keyOf(entry); modules[key] != nil && !listed[key] {
			p.entries, listed[key] = append(p.entries, entry), true
		}
	}
	if !p.forgetOtherKernel() {
		for _, entry := range p.validation.Status.Modules {
			add(entry)
		}
	}
	kept := len(p.entries)
	for _, module := range list.Items {
		add(v1beta2.ModuleStatus{Namespace: module.Namespace, Name: module.Name, Verification: v1beta2.Verification{
			VerificationStatus: metav1.ConditionFalse, VerificationStage: v1beta2.StageImage, LastTransitionTime: metav1.Now(),
		}})
	}
	for i, entry := range p.entries {
		if entry.VerificationStatus != metav1.ConditionTrue {
			p.checks = append(p.checks, newCheck(&p.entries[i], modules[keyOf(entry)], p.validation.Spec.KernelVersion))
		}
	}
	if kept != len(p.entries) || kept != len(p.validation.Status.Modules) {
		if err := p.store(ctx); err != nil {
			return err
		}
	}
	p.kernels[p.validation.Name] = checkedKernel{p.validation.UID, p.validation.Spec.KernelVersion}
	return nil
}

// forgetOtherKernel reports whether the entries must start again because the kernel has changed.
func (p *pass) forgetOtherKernel() bool {
	earlier := p.kernels[p.validation.Name]
	return earlier.uid == p.validation.UID && earlier.kernel != p.validation.Spec.KernelVersion &&
		slices.ContainsFunc(p.validation.Status.Modules, func(m v1beta2.ModuleStatus) bool { return m.VerificationStatus == metav1.ConditionTrue }) &&
		!p.defects.Hit(defects.StaleVerification, "PreflightValidation %q keeps its verdicts for kernel %s", p.validation.Name, earlier.kernel)
}

func (p *pass) write(ctx context.Context, checks []*check, change func(*check)) error {
	if len(checks) == 0 {
		return nil
	}
	for _, c := range checks {
		change(c)
		c.entry.LastTransitionTime = metav1.Now()
	}
	return p.store(ctx)
}

func (p *pass) store(ctx context.Context) error {
	return p.Status().Patch(ctx, p.validation.DeepCopy(), install.StatusPatch(p.validation, map[string]any{"modules": p.entries}))
}

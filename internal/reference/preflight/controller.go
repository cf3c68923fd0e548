// Package preflight reconciles KMM's PreflightValidation, and OpenShift's front for it. KMM has had two designs. One searches an
// image's layers, stage by stage (controller.go, stages.go). The other only has a pod pull the image (pulls.go, claims.go).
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
	"github.com/odhsim/odhsim/internal/release"
)

// DefaultRequeue is how long KMM waits before it checks an unverified Module again.
const DefaultRequeue = 180 * time.Second

type reconciler struct {
	client.Client
	live     client.Reader
	registry *registry.Registry
	defects  *defects.Switches
	requeue  func() time.Duration
	// pulls is set for a release that only pulls an image. It labels its build and sign pods otherwise.
	pulls bool
	// kernels holds the kernel that each object's entries were first checked for.
	kernels map[string]checkedKernel
}

type checkedKernel struct {
	uid    types.UID
	kernel string
}

// Add adds the controllers of both kinds of validation, as a release has them.
func Add(mgr manager.Manager, played *release.Release, reg *registry.Registry, on *defects.Switches, requeue func() time.Duration) error {
	r := &reconciler{
		Client:   mgr.GetClient(),
		live:     mgr.GetAPIReader(),
		registry: reg,
		defects:  on,
		requeue:  requeue,
		pulls:    played.Has(release.PreflightPulls),
		kernels:  map[string]checkedKernel{},
	}
	err := r.addValidations(mgr)
	if err != nil {
		return fmt.Errorf("adding the PreflightValidation controller: %w", err)
	}
	front := &ocpReconciler{reconciler: r, namesKernel: played.Has(release.PreflightOCPKernel)}
	err = front.addTo(mgr)
	if err != nil {
		return fmt.Errorf("adding the PreflightValidationOCP controller: %w", err)
	}
	if r.pulls {
		return nil
	}
	err = addPodFollower(mgr)
	if err != nil {
		return fmt.Errorf("adding the controller of build and sign pods: %w", err)
	}
	return nil
}

var specChanged = builder.WithPredicates(predicate.GenerationChangedPredicate{})

func (r *reconciler) addValidations(mgr manager.Manager) error {
	toAll := handler.EnqueueRequestsFromMapFunc(r.everyValidation)
	validations := builder.ControllerManagedBy(mgr).
		For(&v1beta2.PreflightValidation{}, specChanged).
		Watches(&kmm.Module{}, toAll, specChanged)
	if !r.pulls {
		return validations.Owns(&corev1.Pod{}).Complete(r)
	}
	// One validation may wait for the pods of another, or for that other to go.
	return validations.
		Watches(&corev1.Pod{}, toAll).
		Watches(&v1beta2.PreflightValidation{}, toAll, specChanged).
		Complete(controllers.Reconciler(newPuller(r).reconcile))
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
	endPass := controllers.BeginPass(ctx)
	defer endPass()
	validation := &v1beta2.PreflightValidation{}
	err := r.live.Get(ctx, request.NamespacedName, validation)
	if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if err != nil || validation.DeletionTimestamp != nil {
		delete(r.kernels, request.Name)
		return reconcile.Result{}, nil
	}
	p := &pass{reconciler: r, validation: validation}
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
		var due []*check
		for _, c := range p.checks {
			if c.driver != nil && stage.applies(c) {
				due = append(due, c)
			}
		}
		enterStage := func(c *check) { c.entry.VerificationStage = stage.name }
		if err := p.write(ctx, due, enterStage); err != nil {
			return err
		}
		for _, c := range due {
			stage.run(ctx, p, c)
		}
	}
	// KMM writes the verdict and the last stage one after the other, and a watcher sees both writes.
	if err := p.write(ctx, p.checks, (*check).recordVerdict); err != nil {
		return err
	}
	return p.write(ctx, p.checks, (*check).recordLastStage)
}

// listEntries gives each Module an entry, keeping the order of those there are, and starts a check for the unverified.
func (p *pass) listEntries(ctx context.Context) error {
	var list kmm.ModuleList
	if err := p.live.List(ctx, &list); err != nil {
		return err
	}
	modules := map[client.ObjectKey]*kmm.Module{}
	for i, module := range list.Items {
		if module.DeletionTimestamp == nil {
			modules[client.ObjectKeyFromObject(&module)] = &list.Items[i]
		}
	}
	listed := map[client.ObjectKey]bool{}
	add := func(entry v1beta2.ModuleStatus) {
		key := moduleKey(entry)
		if modules[key] == nil || listed[key] {
			return
		}
		p.entries = append(p.entries, entry)
		listed[key] = true
	}
	if !p.mustStartAgain() {
		for _, entry := range p.validation.Status.Modules {
			add(entry)
		}
	}
	kept := len(p.entries)
	for _, module := range list.Items {
		add(newEntry(&module))
	}
	kernel := p.validation.Spec.KernelVersion
	for i, entry := range p.entries {
		if !isVerified(entry) {
			p.checks = append(p.checks, newCheck(&p.entries[i], modules[moduleKey(entry)], kernel))
		}
	}
	added := kept != len(p.entries)
	dropped := kept != len(p.validation.Status.Modules)
	if added || dropped {
		if err := p.store(ctx); err != nil {
			return err
		}
	}
	p.kernels[p.validation.Name] = checkedKernel{uid: p.validation.UID, kernel: kernel}
	return nil
}

func newEntry(module *kmm.Module) v1beta2.ModuleStatus {
	return v1beta2.ModuleStatus{
		Namespace: module.Namespace,
		Name:      module.Name,
		Verification: v1beta2.Verification{
			VerificationStatus: metav1.ConditionFalse,
			VerificationStage:  v1beta2.StageImage,
			LastTransitionTime: metav1.Now(),
		},
	}
}

func moduleKey(entry v1beta2.ModuleStatus) client.ObjectKey {
	return client.ObjectKey{Namespace: entry.Namespace, Name: entry.Name}
}

func isVerified(entry v1beta2.ModuleStatus) bool {
	return entry.VerificationStatus == metav1.ConditionTrue
}

// mustStartAgain reports whether the entries must be dropped, because they hold verdicts for another kernel.
func (p *pass) mustStartAgain() bool {
	earlier := p.kernels[p.validation.Name]
	kernelChanged := earlier.uid == p.validation.UID && earlier.kernel != p.validation.Spec.KernelVersion
	if !kernelChanged || !slices.ContainsFunc(p.validation.Status.Modules, isVerified) {
		return false
	}
	keepsVerdicts := p.defects.Hit(defects.StaleVerification,
		"PreflightValidation %q keeps its verdicts for kernel %s", p.validation.Name, earlier.kernel)
	return !keepsVerdicts
}

// write changes the entries of some checks, and stores the status if there were any.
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

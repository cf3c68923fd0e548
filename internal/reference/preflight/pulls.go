package preflight

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/driver"
)

// A puller reconciles PreflightValidations for the releases that ask only whether an image exists.
type puller struct {
	*reconciler
	claims map[claimKey]*claim
}

// A claimKey has no validation where all of them share one claim on a Module.
type claimKey struct {
	module     client.ObjectKey
	validation types.UID
}

func newPuller(r *reconciler) *puller { return &puller{reconciler: r, claims: map[claimKey]*claim{}} }

func (u *puller) reconcile(ctx context.Context, key client.ObjectKey) error {
	err := u.dropOrphanedClaims(ctx)
	if err != nil {
		return err
	}
	validation := &v1beta2.PreflightValidation{}
	err = u.live.Get(ctx, key, validation)
	if err != nil || validation.DeletionTimestamp != nil {
		return err
	}
	var modules kmm.ModuleList
	err = u.live.List(ctx, &modules)
	if err != nil {
		return err
	}
	verdicts, drivers, readable := u.mapModules(modules.Items, validation.Spec.KernelVersion)
	if !readable {
		return nil
	}
	p := &pass{reconciler: u.reconciler, validation: validation}
	var failures []error
	for _, d := range drivers {
		state, err := u.examine(ctx, p, d)
		// A namespace that is on its way out takes its Module along, which starts another pass.
		if !apierrors.IsNotFound(err) {
			failures = append(failures, err)
		}
		verdict := verdictsByState[state]
		verdicts = append(verdicts, entryOf(d.Module, verdict.status, verdict.reason))
	}
	p.entries = u.merge(validation.Status.Modules, verdicts)
	if !reflect.DeepEqual(p.entries, validation.Status.Modules) {
		failures = append(failures, p.store(ctx))
	}
	return errors.Join(failures...)
}

func (u *puller) dropOrphanedClaims(ctx context.Context) error {
	var validations v1beta2.PreflightValidationList
	err := u.live.List(ctx, &validations)
	if err != nil {
		return err
	}
	exists := map[types.UID]bool{}
	for _, validation := range validations.Items {
		exists[validation.UID] = true
	}
	maps.DeleteFunc(u.claims, func(_ claimKey, c *claim) bool { return !exists[c.owner] })
	return nil
}

// mapModules returns the entries of the Modules that have no driver for a kernel, and the drivers of the others. It reports
// false if one Module stops the whole pass.
func (u *puller) mapModules(modules []kmm.Module, kernel string) (failed []v1beta2.ModuleStatus, drivers []*driver.Driver, readable bool) {
	for i := range modules {
		module := &modules[i]
		if module.DeletionTimestamp != nil {
			continue
		}
		resolved, err := driver.Resolve(module, kernel)
		switch {
		case err == nil:
			drivers = append(drivers, resolved)
		case errors.Is(err, driver.ErrNoMapping) && !module.Spec.InTree():
			failed = append(failed, entryOf(module, v1beta2.Failure, "mapping not found"))
		case u.defects.Hit(defects.OneModuleStopsPreflight, "preflight cannot read Module %s/%s", module.Namespace, module.Name):
			return nil, nil, false
		case !module.Spec.InTree():
			failed = append(failed, entryOf(module, v1beta2.Failure, err.Error()))
		}
	}
	return failed, drivers, true
}

// examine takes a driver's image as far as it can go now.
func (u *puller) examine(ctx context.Context, p *pass, d *driver.Driver) (imageState, error) {
	key := claimKey{module: client.ObjectKeyFromObject(d.Module)}
	if !u.defects.On(defects.SecondValidationWaits) {
		key.validation = p.validation.UID
	}
	c := u.claims[key]
	if c == nil {
		c = &claim{owner: p.validation.UID, states: map[string]imageState{}}
		u.claims[key] = c
	}
	hasVerdict := verdictsByState[c.states[d.ContainerImage]].status != v1beta2.InProgress
	if c.owner != p.validation.UID {
		if !hasVerdict {
			u.defects.Hit(defects.SecondValidationWaits, "another validation keeps %q from Module %s", p.validation.Name, key.module)
		}
		return c.states[d.ContainerImage], nil
	}
	// Once there is a verdict on an image, a change of how it is built is no longer passed on.
	if !hasVerdict {
		c.driver = underPreflightName(d)
	}
	err := c.advance(ctx, p)
	return c.states[d.ContainerImage], err
}

var verdictsByState = map[imageState]struct {
	status metav1.ConditionStatus
	reason string
}{
	unseen:        {v1beta2.InProgress, unfinished},
	needsBuild:    {v1beta2.InProgress, unfinished},
	needsSigning:  {v1beta2.InProgress, unfinished},
	exists:        {v1beta2.Success, "verified image exists"},
	missing:       {v1beta2.Failure, notFound},
	buildFailed:   {v1beta2.Failure, notMade},
	signingFailed: {v1beta2.Failure, notMade},
}

const (
	unfinished = "verification is not finished yet"
	notFound   = "verified image does not exist"
	notMade    = notFound + " and build/sign failed"
)

func entryOf(module *kmm.Module, status metav1.ConditionStatus, reason string) v1beta2.ModuleStatus {
	entry := newEntry(module)
	entry.VerificationStatus = status
	entry.StatusReason = reason
	if status != v1beta2.InProgress {
		entry.VerificationStage = v1beta2.StageDone
	}
	return entry
}

// merge lays new verdicts over the stored entries, which keep their order, and their time unless the verdict has changed.
func (u *puller) merge(stored, verdicts []v1beta2.ModuleStatus) []v1beta2.ModuleStatus {
	unplaced := map[client.ObjectKey]v1beta2.ModuleStatus{}
	for _, verdict := range verdicts {
		unplaced[moduleKey(verdict)] = verdict
	}
	var merged []v1beta2.ModuleStatus
	for _, entry := range stored {
		verdict, judged := unplaced[moduleKey(entry)]
		delete(unplaced, moduleKey(entry))
		unchanged := verdict.VerificationStatus == entry.VerificationStatus && verdict.StatusReason == entry.StatusReason
		switch {
		case judged && !unchanged:
			merged = append(merged, verdict)
		case judged || u.defects.Hit(defects.DeletedModuleKeepsEntry, "Module %s has gone, and keeps its entry", moduleKey(entry)):
			merged = append(merged, entry)
		}
	}
	isPlaced := func(verdict v1beta2.ModuleStatus) bool {
		_, waiting := unplaced[moduleKey(verdict)]
		return !waiting
	}
	return append(merged, slices.DeleteFunc(verdicts, isPlaced)...)
}

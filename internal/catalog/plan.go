package catalog

import (
	"context"
	"crypto/sha256"
	"fmt"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
)

var operatorGroupKind = operatorsv1.GroupVersion.WithKind(operatorsv1.OperatorGroupKind)

// newPlan derives the plan's name from the Subscription, so that a repeated pass finds the same plan.
func newPlan(sub *v1alpha1.Subscription, wanted openshift.Prerequisite) *v1alpha1.InstallPlan {
	generation := sub.Status.InstallPlanGeneration + 1
	digest := sha256.Sum256(fmt.Append(nil, sub.UID, generation))
	approval := sub.GetInstallPlanApproval()
	return &v1alpha1.InstallPlan{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       sub.Namespace,
			Name:            fmt.Sprintf("install-%x", digest[:4]),
			OwnerReferences: []metav1.OwnerReference{referenceTo(sub, api.Subscription)},
		},
		Spec: v1alpha1.InstallPlanSpec{
			ClusterServiceVersionNames: []string{wanted.CSVName()},
			Approval:                   approval,
			Approved:                   approval == v1alpha1.ApprovalAutomatic,
			Generation:                 generation,
		},
	}
}

// referenceTo is OLM's usual owner reference, which neither controls nor blocks deletion.
func referenceTo(owner client.Object, kind schema.GroupVersionKind) metav1.OwnerReference {
	reference := metav1.NewControllerRef(owner, kind)
	reference.Controller = new(false)
	reference.BlockOwnerDeletion = new(false)
	return *reference
}

// syncPlan carries out a Subscription's plan, once it is approved and its namespace has one OperatorGroup.
func (c *Catalog) syncPlan(ctx context.Context, sub *v1alpha1.Subscription, plan *v1alpha1.InstallPlan) error {
	offer, _ := Offer(sub.Spec.Package)
	wanted, isOffered := withCSV(offer, sub.Status.CurrentCSV)
	if !isOffered || plan.Status.Phase == v1alpha1.InstallPlanPhaseComplete {
		return nil
	}
	before := plan.Status.DeepCopy()
	plan.Status.CatalogSources = []string{sub.Spec.CatalogSource}
	plan.Status.Plan = stepsOf(sub, wanted)
	plan.Status.Phase = v1alpha1.InstallPlanPhaseRequiresApproval
	if plan.Spec.Approved {
		if err := c.execute(ctx, plan, wanted); err != nil {
			return err
		}
	}
	if equality.Semantic.DeepEqual(before, &plan.Status) {
		return nil
	}
	// Nobody else writes this status, and OLM's label on the plan would make an update conflict.
	return c.client.Status().Patch(ctx, plan, install.StatusPatch(plan, plan.Status))
}

// stepsOf lists the ClusterServiceVersion, and then the CRDs.
func stepsOf(sub *v1alpha1.Subscription, wanted openshift.Prerequisite) []*v1alpha1.Step {
	step := func(kind schema.GroupVersionKind, name string) *v1alpha1.Step {
		return &v1alpha1.Step{
			Resolving: wanted.CSVName(),
			Status:    v1alpha1.StepStatusUnknown,
			Resource: v1alpha1.StepResource{
				CatalogSource:          sub.Spec.CatalogSource,
				CatalogSourceNamespace: sub.Spec.CatalogSourceNamespace,
				Group:                  kind.Group,
				Version:                kind.Version,
				Kind:                   kind.Kind,
				Name:                   name,
			},
		}
	}
	steps := []*v1alpha1.Step{step(api.ClusterServiceVersion, wanted.CSVName())}
	for _, owned := range wanted.APIs {
		steps = append(steps, step(api.CRD, owned.CRDName()))
	}
	return steps
}

func (c *Catalog) execute(ctx context.Context, plan *v1alpha1.InstallPlan, wanted openshift.Prerequisite) error {
	var groups operatorsv1.OperatorGroupList
	if err := c.client.List(ctx, &groups, client.InNamespace(plan.Namespace)); err != nil {
		return err
	}
	if len(groups.Items) != 1 {
		awaitOperatorGroup(plan, len(groups.Items))
		return nil
	}
	csvStep := plan.Status.Plan[0]
	crdSteps := plan.Status.Plan[1:]
	// The CRDs come first, so that they are served by the time that anyone sees the operator.
	if err := c.supplyCRDs(ctx, wanted.CRDs(), crdSteps); err != nil {
		return err
	}
	csv := newCSV(plan.Namespace, wanted)
	err := c.client.Create(ctx, csv)
	switch {
	case err == nil:
		csvStep.Status = v1alpha1.StepStatusCreated
		c.note(func(record *Record) { record.csvs = append(record.csvs, csv) })
	case apierrors.IsAlreadyExists(err):
		csvStep.Status = v1alpha1.StepStatusPresent
	default:
		return fmt.Errorf("creating the ClusterServiceVersion %s: %w", csv.Name, err)
	}
	now := metav1.Now()
	plan.Status.Phase = v1alpha1.InstallPlanPhaseComplete
	plan.Status.Message = ""
	plan.Status.SetCondition(v1alpha1.ConditionMet(v1alpha1.InstallPlanInstalled, &now))
	return nil
}

func awaitOperatorGroup(plan *v1alpha1.InstallPlan, groups int) {
	message := "no operator group found that is managing this namespace"
	if groups > 1 {
		message = fmt.Sprintf("more than one operator group(s) are managing this namespace count=%d", groups)
	}
	plan.Status.Phase = v1alpha1.InstallPlanPhaseInstalling
	if plan.Status.Message == message {
		return
	}
	plan.Status.Message = message
	plan.Status.SetCondition(v1alpha1.InstallPlanCondition{
		Type:               v1alpha1.InstallPlanInstalled,
		Status:             corev1.ConditionFalse,
		Reason:             v1alpha1.InstallPlanReasonInstallCheckFailed,
		Message:            message,
		LastTransitionTime: new(metav1.Now()),
	})
}

// supplyCRDs creates the CRDs that are missing, and only labels the others: one that is there may be the real one.
func (c *Catalog) supplyCRDs(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition, steps []*v1alpha1.Step) error {
	if len(crds) == 0 {
		return nil
	}
	managed := map[string]string{managedLabel: "true"}
	for i, crd := range crds {
		crd.Labels = managed
		live := crdMetadata(crd.Name)
		err := c.client.Get(ctx, client.ObjectKeyFromObject(live), live)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading the CRD %s: %w", crd.Name, err)
		}
		c.note(func(record *Record) { record.rememberLabels(live) })
		if err != nil {
			steps[i].Status = v1alpha1.StepStatusCreated
			continue
		}
		steps[i].Status = v1alpha1.StepStatusPresent
		if err := c.client.Patch(ctx, live, labelPatch(managed)); err != nil {
			return fmt.Errorf("labelling the CRD %s: %w", crd.Name, err)
		}
	}
	return c.serve(ctx, crds)
}

func crdMetadata(name string) *metav1.PartialObjectMetadata {
	crd := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name}}
	crd.SetGroupVersionKind(api.CRD)
	return crd
}

// labelPatch sets labels, or removes those whose value is nil.
func labelPatch[Value string | *string](labels map[string]Value) client.Patch {
	return install.MergePatch(map[string]any{"metadata": map[string]any{"labels": labels}})
}

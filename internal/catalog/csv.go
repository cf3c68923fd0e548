package catalog

import (
	"context"
	"fmt"
	"strconv"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
)

// generationAnnotation holds the generation of the ClusterServiceVersion that a Deployment was last made from.
const generationAnnotation = "odhsim.io/csv-generation"

func (c *Catalog) addCSVController(mgr manager.Manager) error {
	fromCatalogue := predicate.NewPredicateFuncs(func(obj client.Object) bool { return obj.GetLabels()[PackageLabel] != "" })
	return builder.ControllerManagedBy(mgr).
		Named("cluster-service-versions").
		WithOptions(controller.Options{MaxConcurrentReconciles: parallelInstalls}).
		For(api.Object(api.ClusterServiceVersion, "", ""), builder.WithPredicates(fromCatalogue)).
		Owns(api.Object(api.Deployment, "", ""), builder.MatchEveryOwner).
		Owns(api.Object(api.OperatorCondition, "", "")).
		Complete(controllers.Reconciler(c.syncCSV))
}

func (c *Catalog) syncCSV(ctx context.Context, key client.ObjectKey) error {
	c.passes.RLock()
	defer c.passes.RUnlock()
	csv := &v1alpha1.ClusterServiceVersion{}
	if err := c.client.Get(ctx, key, csv); err != nil {
		return err
	}
	if csv.DeletionTimestamp != nil || csv.Labels[PackageLabel] == "" {
		return nil
	}
	if err := c.supplyCondition(ctx, csv); err != nil {
		return fmt.Errorf("creating the OperatorCondition: %w", err)
	}
	phase := v1alpha1.CSVPhaseSucceeded
	reason := v1alpha1.CSVReasonInstallSuccessful
	message := "install strategy completed with no errors"
	for _, described := range csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		deployment, err := c.supplyDeployment(ctx, csv, described)
		if err != nil {
			return fmt.Errorf("deploying %s: %w", described.Name, err)
		}
		if !isRolledOut(deployment) {
			phase = v1alpha1.CSVPhaseInstalling
			reason = v1alpha1.CSVReasonWaiting
			message = fmt.Sprintf("installing: waiting for deployment %s to become ready", described.Name)
		}
	}
	start := c.Starters[csv.Labels[PackageLabel]]
	if start != nil {
		if err := start(ctx); err != nil {
			return fmt.Errorf("starting %s: %w", csv.Name, err)
		}
	}
	if csv.Status.Phase == phase && csv.Status.Message == message {
		return nil
	}
	original := csv.DeepCopy()
	csv.SetPhase(phase, reason, message, new(metav1.Now()))
	return c.client.Status().Patch(ctx, csv, client.MergeFrom(original))
}

// ownerLabels are what OLM puts on the objects of a ClusterServiceVersion.
func ownerLabels(csv *v1alpha1.ClusterServiceVersion) labels.Set {
	return labels.Set{
		managedLabel:          "true",
		"olm.owner":           csv.Name,
		"olm.owner.kind":      v1alpha1.ClusterServiceVersionKind,
		"olm.owner.namespace": csv.Namespace,
	}
}

func (c *Catalog) supplyCondition(ctx context.Context, csv *v1alpha1.ClusterServiceVersion) error {
	condition := api.Object(api.OperatorCondition, csv.Namespace, csv.Name)
	err := c.client.Get(ctx, client.ObjectKeyFromObject(condition), condition)
	if !apierrors.IsNotFound(err) {
		return err
	}
	var deployments []any
	for _, described := range csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		deployments = append(deployments, described.Name)
	}
	owner := referenceTo(csv, api.ClusterServiceVersion)
	owner.Controller = new(true)
	condition.SetOwnerReferences([]metav1.OwnerReference{owner})
	condition.SetLabels(ownerLabels(csv))
	condition.Object["spec"] = map[string]any{"deployments": deployments}
	return c.client.Create(ctx, condition)
}

// supplyDeployment creates a Deployment, or updates it after a change of the ClusterServiceVersion.
func (c *Catalog) supplyDeployment(
	ctx context.Context, csv *v1alpha1.ClusterServiceVersion, described v1alpha1.StrategyDeploymentSpec,
) (*appsv1.Deployment, error) {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: csv.Namespace, Name: described.Name}}
	err := c.client.Get(ctx, client.ObjectKeyFromObject(deployment), deployment)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	exists := err == nil
	generation := strconv.FormatInt(csv.Generation, 10)
	if deployment.Annotations[generationAnnotation] == generation {
		return deployment, nil
	}
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, generationAnnotation, generation)
	deployment.Labels = labels.Merge(deployment.Labels, labels.Merge(described.Label, ownerLabels(csv)))
	deployment.OwnerReferences = []metav1.OwnerReference{referenceTo(csv, api.ClusterServiceVersion)}
	deployment.Spec = *described.Spec.DeepCopy()
	if exists {
		return deployment, c.client.Update(ctx, deployment)
	}
	return deployment, c.client.Create(ctx, deployment)
}

func isRolledOut(deployment *appsv1.Deployment) bool {
	if deployment.Status.ObservedGeneration < deployment.Generation {
		return false
	}
	return deployment.Spec.Replicas == nil || deployment.Status.AvailableReplicas >= *deployment.Spec.Replicas
}

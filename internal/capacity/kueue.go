package capacity

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// admissionGate keeps a pod from the scheduler until Kueue has admitted it.
const admissionGate = "kueue.x-k8s.io/admission"

// A clusterQueue has the fields of Kueue's ClusterQueue that matter here, in both of its versions.
type clusterQueue struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		// Cohort is v1beta1's name for CohortName.
		Cohort           string `json:"cohort"`
		CohortName       string `json:"cohortName"`
		QueueingStrategy string `json:"queueingStrategy"`
		ResourceGroups   []struct {
			Flavors []flavorAmounts `json:"flavors"`
		} `json:"resourceGroups"`
	} `json:"spec"`
	Status struct {
		Conditions         []metav1.Condition `json:"conditions"`
		FlavorsReservation []flavorAmounts    `json:"flavorsReservation"`
	} `json:"status"`
}

// flavorAmounts are a flavor's quotas in a queue's spec, and their use in its status.
type flavorAmounts struct {
	Name      string `json:"name"`
	Resources []struct {
		Name         string            `json:"name"`
		NominalQuota resource.Quantity `json:"nominalQuota"`
		Total        resource.Quantity `json:"total"`
		Borrowed     resource.Quantity `json:"borrowed"`
	} `json:"resources"`
}

type localQueue struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ClusterQueue string `json:"clusterQueue"`
		StopPolicy   string `json:"stopPolicy"`
	} `json:"spec"`
}

// A ticket is Kueue's Workload: the request of some pods for quota. It has another name here, since a workload is the user's object.
type ticket struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		QueueName string `json:"queueName"`
		Priority  int32  `json:"priority"`
		Active    *bool  `json:"active"`
		PodSets   []struct {
			Count int64 `json:"count"`
		} `json:"podSets"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
		Admission  *struct {
			ClusterQueue string `json:"clusterQueue"`
		} `json:"admission"`
	} `json:"status"`
}

func (t *ticket) is(condition string) bool {
	return meta.IsStatusConditionTrue(t.Status.Conditions, condition)
}

// waits reports whether the ticket's pods are still to be admitted.
func (t *ticket) waits() bool {
	return !t.is("Admitted") && !t.is("Finished") && t.DeletionTimestamp == nil
}

func (t *ticket) pods() int64 {
	var pods int64
	for _, set := range t.Spec.PodSets {
		pods += set.Count
	}
	return pods
}

func (s *snapshot) readKueue(ctx context.Context, c client.Client) error {
	kinds := []struct {
		name string
		into any
	}{
		{"ClusterQueue", &s.clusterQueues},
		{"LocalQueue", &s.localQueues},
		{"Workload", &s.tickets},
	}
	for _, kind := range kinds {
		objects, err := listKind(ctx, c, schema.GroupKind{Group: "kueue.x-k8s.io", Kind: kind.name})
		if err != nil {
			return err
		}
		err = api.Reshape(objects, kind.into)
		if err != nil {
			return fmt.Errorf("decoding Kueue's %s objects: %w", kind.name, err)
		}
	}
	return nil
}

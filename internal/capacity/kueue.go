package capacity

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

const kueueGroup = "kueue.x-k8s.io"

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
		Preemption       struct {
			ReclaimWithinCohort string `json:"reclaimWithinCohort"`
			WithinClusterQueue  string `json:"withinClusterQueue"`
		} `json:"preemption"`
		ResourceGroups []struct {
			Flavors []flavorQuotas `json:"flavors"`
		} `json:"resourceGroups"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// goesByAge reports whether it matters to the queue which of two tickets came first, even if the first has had its verdict.
func (q clusterQueue) goesByAge() bool {
	preempts := func(policy string) bool { return policy != "" && policy != "Never" }
	policies := q.Spec.Preemption
	return q.Spec.QueueingStrategy == "StrictFIFO" || preempts(policies.ReclaimWithinCohort) || preempts(policies.WithinClusterQueue)
}

type flavorQuotas struct {
	Name      string `json:"name"`
	Resources []struct {
		Name         corev1.ResourceName `json:"name"`
		NominalQuota resource.Quantity   `json:"nominalQuota"`
	} `json:"resources"`
}

type resourceFlavor struct {
	metav1.ObjectMeta `json:"metadata"`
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
			ClusterQueue      string `json:"clusterQueue"`
			PodSetAssignments []struct {
				Flavors       map[corev1.ResourceName]string `json:"flavors"`
				ResourceUsage corev1.ResourceList            `json:"resourceUsage"`
			} `json:"podSetAssignments"`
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

// holdsQuotaOf reports whether a ClusterQueue has set quota aside for the ticket.
func (t *ticket) holdsQuotaOf(queue string) bool {
	return t.Status.Admission != nil && t.Status.Admission.ClusterQueue == queue && !t.is("Finished")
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
		{"ResourceFlavor", &s.flavors},
		{"Workload", &s.tickets},
	}
	for _, kind := range kinds {
		objects, err := listKind(ctx, c, schema.GroupKind{Group: kueueGroup, Kind: kind.name})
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

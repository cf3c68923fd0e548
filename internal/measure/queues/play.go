package queues

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/testbed"
)

// Fleet is a fleet file with room for whatever twenty sets are admitted, so that only quota holds a pod back.
const Fleet = `version: 1
pools:
- {name: plain}
- {name: red, count: 24, labels: {pool: red}, taints: [{key: red, effect: NoSchedule}], accelerators: {model: H100, count: 8}}
- {name: blue, count: 24, labels: {pool: blue}, taints: [{key: blue, effect: NoSchedule}], accelerators: {model: H100, count: 8}}
`

// A State says, in sorted lines, what is admitted in one set and which pods have been let go.
type State []string

// Play makes the moves of all sets side by side, and returns each set's state after each move, by its namespace.
func Play(ctx context.Context, session *testbed.Session, sets []Set) (map[string][]State, error) {
	queues := Shared()
	for _, set := range sets {
		queues = append(queues, set.Queues...)
	}
	if err := makeMove(ctx, session, Move{Objects: queues}); err != nil {
		return nil, fmt.Errorf("creating the queues: %w", err)
	}
	if err := session.WaitUntilIdle(ctx); err != nil {
		return nil, fmt.Errorf("waiting for the queues: %w", err)
	}
	history := map[string][]State{}
	for turn := range Moves {
		states, err := playTurn(ctx, session, sets, turn)
		if err != nil {
			return nil, fmt.Errorf("move %d: %w", turn+1, err)
		}
		for _, set := range sets {
			history[set.Namespace] = append(history[set.Namespace], states[set.Namespace])
		}
	}
	return history, nil
}

func playTurn(ctx context.Context, session *testbed.Session, sets []Set, turn int) (map[string]State, error) {
	// Kueue orders Workloads by whole seconds, and breaks ties by their random UIDs.
	if err := await.Pause(ctx, time.Second); err != nil {
		return nil, err
	}
	for _, set := range sets {
		if err := makeMove(ctx, session, set.Moves[turn]); err != nil {
			return nil, fmt.Errorf("%s: %w", set.Namespace, err)
		}
	}
	if session.Target.Kind != testbed.Reference {
		return awaitSteadyStates(ctx, session)
	}
	if err := session.WaitUntilIdle(ctx); err != nil {
		return nil, err
	}
	return readStates(ctx, session.Client)
}

// awaitSteadyStates returns the states once two looks, the target's settling time apart, have found the same. A real Kueue
// need never fall silent: it rewrites the status of a workload that blocks a StrictFIFO queue for ever.
func awaitSteadyStates(ctx context.Context, session *testbed.Session) (map[string]State, error) {
	ctx, cancel := session.UntilTimeout(ctx)
	defer cancel()
	var before map[string]State
	for {
		now, err := readStates(ctx, session.Client)
		if err != nil || maps.EqualFunc(before, now, slices.Equal) {
			return now, err
		}
		before = now
		if err := await.Pause(ctx, session.Target.Settle); err != nil {
			return nil, err
		}
	}
}

func makeMove(ctx context.Context, session *testbed.Session, move Move) error {
	for _, obj := range move.Objects {
		var err error
		if move.Delete {
			// A pod that was preempted has gone already.
			err = client.IgnoreNotFound(session.Client.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		} else {
			err = session.Do(ctx, testbed.Request{Verb: testbed.Create, Object: obj.DeepCopy()}).Err
		}
		if err != nil {
			return fmt.Errorf("the %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	return nil
}

func readStates(ctx context.Context, c client.Reader) (map[string]State, error) {
	workloads := api.List(api.Kind(kueueVersion, "Workload"))
	if err := c.List(ctx, workloads); err != nil {
		return nil, fmt.Errorf("listing the Workloads: %w", err)
	}
	var pods corev1.PodList
	if err := c.List(ctx, &pods); err != nil {
		return nil, fmt.Errorf("listing the pods: %w", err)
	}
	states := map[string]State{}
	for _, workload := range workloads.Items {
		lines, err := admissionOf(&workload)
		if err != nil {
			return nil, fmt.Errorf("reading the Workload %s: %w", workload.GetName(), err)
		}
		states[workload.GetNamespace()] = append(states[workload.GetNamespace()], lines...)
	}
	for _, pod := range pods.Items {
		states[pod.Namespace] = append(states[pod.Namespace], releaseOf(&pod)...)
	}
	for _, state := range states {
		slices.Sort(state)
	}
	return states, nil
}

// admissionOf returns a line for each pod set of a Workload that is admitted.
func admissionOf(obj *unstructured.Unstructured) ([]string, error) {
	status := api.StatusOf(obj)
	admitted := status.Condition("Admitted")
	if admitted == nil || admitted.Status != metav1.ConditionTrue || status.Condition("Finished") != nil {
		return nil, nil
	}
	var workload struct {
		Spec struct {
			Priority int32 `json:"priority"`
			PodSets  []struct {
				Template corev1.PodTemplateSpec `json:"template"`
			} `json:"podSets"`
		} `json:"spec"`
		Status struct {
			Admission struct {
				ClusterQueue string `json:"clusterQueue"`
				PodSets      []struct {
					Name    string            `json:"name"`
					Count   int               `json:"count"`
					Flavors map[string]string `json:"flavors"`
					Usage   map[string]string `json:"resourceUsage"`
				} `json:"podSetAssignments"`
			} `json:"admission"`
		} `json:"status"`
	}
	if err := api.Reshape(obj.Object, &workload); err != nil {
		return nil, err
	}
	job := workload.Spec.PodSets[0].Template.Spec.Containers[0].Name
	admission := workload.Status.Admission
	var lines []string
	for _, set := range admission.PodSets {
		const form = "%s: %s admits %d of %s at priority %d, with %s CPUs and %s GPUs of %s"
		lines = append(lines, fmt.Sprintf(form,
			job, admission.ClusterQueue, set.Count, set.Name, workload.Spec.Priority, set.Usage["cpu"], set.Usage[gpu], set.Flavors[gpu]))
	}
	return lines, nil
}

// releaseOf returns a line for a pod that has no gate. It passes over those of Ray and PyTorch: the real Kueue holds them back
// by suspending their owner, which odhsim's stand-ins for those operators do not heed in a queue.
func releaseOf(pod *corev1.Pod) []string {
	job := pod.Spec.Containers[0].Name
	if strings.HasPrefix(job, "ray") || strings.HasPrefix(job, "pytorch") {
		return nil
	}
	if len(pod.Spec.SchedulingGates) > 0 || pod.DeletionTimestamp != nil {
		return nil
	}
	var tolerated []string
	for _, toleration := range pod.Spec.Tolerations {
		if slices.Contains(pools, toleration.Key) {
			tolerated = append(tolerated, toleration.Key)
		}
	}
	return []string{fmt.Sprintf("%s: a pod selects %v and tolerates %v", job, pod.Spec.NodeSelector, tolerated)}
}

package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Capacity says what a cluster's nodes and queues have to give, who holds it, and who waits.
type Capacity struct {
	Pools     []Pool     `json:"pools"`
	Queues    []Queue    `json:"queues,omitempty"`
	Workloads []Workload `json:"workloads"`
}

// A Pool is a set of like nodes.
type Pool struct {
	Name  string `json:"name"`
	Nodes []Node `json:"nodes"`
	// Totals add up the nodes: CPU, memory, and then each kind of device.
	Totals []Usage `json:"totals"`
}

// A Node is one machine.
type Node struct {
	Name string `json:"name"`
	// Unavailable is "cordoned" or "not ready" if the node takes no new pods. It then has nothing free.
	Unavailable string    `json:"unavailable,omitempty"`
	Taints      []string  `json:"taints,omitempty"`
	CPU         Usage     `json:"cpu"`
	Memory      Usage     `json:"memory"`
	Devices     []Devices `json:"devices,omitempty"`
}

// Usage is how much there is of one resource. CPU is in thousandths of a core, and memory is in bytes.
type Usage struct {
	Resource string `json:"resource"`
	Total    int64  `json:"total"`
	Used     int64  `json:"used"`
	Free     int64  `json:"free"`
	// Unhealthy counts the devices that have failed or are lost. A pod keeps a device that fails, so some may also be used.
	Unhealthy int64 `json:"unhealthy,omitempty"`
}

// A Unit says what one of a node's devices is.
type Unit string

// The units.
const (
	WholeGPU    Unit = "GPU"
	MIGInstance Unit = "MIG instance"
	TimeSlice   Unit = "time slice"
	Partition   Unit = "partition"
	OtherDevice Unit = "device"
)

// Devices are a node's devices of one kind. Resource is the extended resource, or the driver if DRA publishes them.
type Devices struct {
	Usage
	Unit    Unit     `json:"unit"`
	Product string   `json:"product,omitempty"`
	DRA     bool     `json:"dra,omitempty"`
	Holders []Holder `json:"holders,omitempty"`
}

// A Holder is a pod that has some of a node's devices.
type Holder struct {
	Workload Ref    `json:"workload"`
	Pod      string `json:"pod"`
	Count    int64  `json:"count"`
}

// A Ref names a workload.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + r.Namespace + "/" + r.Name }

// A Queue is one of Kueue's ClusterQueues.
type Queue struct {
	Name   string `json:"name"`
	Cohort string `json:"cohort,omitempty"`
	// Inactive says why the queue admits nothing. It is empty if the queue is active.
	Inactive string  `json:"inactive,omitempty"`
	Quotas   []Quota `json:"quotas"`
	// Admitted counts pods.
	Admitted int64 `json:"admitted"`
	// Waiting is in the order in which Kueue looks at it: by priority, and then by age.
	Waiting []Waiter `json:"waiting,omitempty"`
}

// A Quota is a queue's share of one resource of one flavor, in the units of Usage. Used includes Borrowed.
type Quota struct {
	Flavor   string `json:"flavor"`
	Resource string `json:"resource"`
	Nominal  int64  `json:"nominal"`
	Used     int64  `json:"used"`
	Borrowed int64  `json:"borrowed,omitempty"`
}

// A Waiter is a workload that has pods in a queue.
type Waiter struct {
	Workload Ref   `json:"workload"`
	Pods     int64 `json:"pods"`
	Priority int32 `json:"priority,omitempty"`
}

// A Workload is a user's object that asks for pods.
type Workload struct {
	Ref
	Running int64 `json:"running"`
	Wanted  int64 `json:"wanted"`
	// Finished counts the pods of a job that have succeeded, and that are no longer wanted.
	Finished int64 `json:"finished,omitempty"`
	// Queue is the LocalQueue through which Kueue takes it, if Kueue does.
	Queue  string  `json:"queue,omitempty"`
	Places []Place `json:"places,omitempty"`
	// Reason says why the rest do not run. It is nil if all do.
	Reason *Reason `json:"reason,omitempty"`
}

// A Place is a node on which a workload runs.
type Place struct {
	Node string `json:"node"`
	Pods int64  `json:"pods"`
}

// A Reason is the one thing that keeps pods from running.
type Reason struct {
	Cause Cause  `json:"cause"`
	Text  string `json:"text"`
	// Never is set if no node could take the pod even when the fleet is empty and healthy.
	Never bool `json:"never,omitempty"`
}

// A Cause is the kind of a Reason. It is also the reason of the workload's Ready condition.
type Cause string

// The causes. Starting means that the cluster has not decided yet.
const (
	CauseStarting      Cause = "PodsNotReady"
	CauseQuota         Cause = "QueueQuota"
	CauseNoQueue       Cause = "NoSuchQueue"
	CauseInactiveQueue Cause = "InactiveQueue"
	CauseNotAdmitted   Cause = "NotAdmitted"
	CausePreempted     Cause = "Preempted"
	CauseEvicted       Cause = "Evicted"
	CauseNoFreeDevice  Cause = "NoFreeDevice"
	CauseNoFreeRoom    Cause = "NoFreeCapacity"
	CauseTooLarge      Cause = "TooLarge"
	CauseTaint         Cause = "Taint"
	CauseSelector      Cause = "Selector"
	CauseNodesDown     Cause = "NodesUnavailable"
	CauseClaim         Cause = "UnboundClaim"
	CauseResourceQuota Cause = "ResourceQuota"
	CauseNoRuntime     Cause = "NoRuntime"
	CauseInvalidPod    Cause = "InvalidPod"
	CauseRefused       Cause = "PodRefused"
	CauseFailing       Cause = "PodsFailing"
	CauseSuspended     Cause = "Suspended"
	CauseUnschedulable Cause = "Unschedulable"
	CauseLimit         Cause = "SimulatorLimit"
)

// Find returns a workload, if the cluster has it.
func (c *Capacity) Find(ref Ref) (Workload, bool) {
	i := slices.IndexFunc(c.Workloads, func(w Workload) bool { return w.Ref == ref })
	if i < 0 {
		return Workload{}, false
	}
	return c.Workloads[i], true
}

// Waiting returns the workloads that have pods that do not run.
func (c *Capacity) Waiting() []Workload {
	return slices.DeleteFunc(slices.Clone(c.Workloads), func(w Workload) bool { return w.Reason == nil })
}

// Summary gives the totals of the workloads in one line.
func (c *Capacity) Summary() string {
	var running, wanted int64
	for _, workload := range c.Workloads {
		running += workload.Running
		wanted += workload.Wanted
	}
	const form = "%d of %d pods run; workloads that wait: %d of %d"
	return fmt.Sprintf(form, running, wanted, len(c.Waiting()), len(c.Workloads))
}

// Count says how many pods run, such as "1 of 5".
func (w Workload) Count() string {
	if w.Wanted == 0 && w.Finished > 0 {
		return "finished"
	}
	return fmt.Sprintf("%d of %d", w.Running, w.Wanted)
}

// mostPlacesNamed keeps a line short when a workload runs on many nodes.
const mostPlacesNamed = 4

// Where lists the nodes on which the workload runs.
func (w Workload) Where() string {
	var names []string
	for _, place := range w.Places[:min(len(w.Places), mostPlacesNamed)] {
		if place.Pods == 1 {
			names = append(names, place.Node)
		} else {
			names = append(names, fmt.Sprintf("%s (%d)", place.Node, place.Pods))
		}
	}
	text := strings.Join(names, ", ")
	if len(w.Places) > mostPlacesNamed {
		text += " and " + counted(len(w.Places)-mostPlacesNamed, "more node")
	}
	return text
}

// Why is the text of the workload's reason, or empty if it has none.
func (w Workload) Why() string {
	if w.Reason == nil {
		return ""
	}
	return w.Reason.Text
}

// WaitingPods counts the pods that the queue has not admitted.
func (q Queue) WaitingPods() int64 {
	var pods int64
	for _, waiter := range q.Waiting {
		pods += waiter.Pods
	}
	return pods
}

// Amount writes a number in the units of Usage as people do: 1.5 for CPU, and 16Gi for memory.
func Amount(resource string, value int64) string {
	if resource == "cpu" {
		return strconv.FormatFloat(float64(value)/1000, 'f', -1, 64)
	}
	inBytes := resource == "memory" || resource == "ephemeral-storage" || strings.HasPrefix(resource, "hugepages-")
	if !inBytes {
		return strconv.FormatInt(value, 10)
	}
	scaled := float64(value)
	suffix := ""
	for _, larger := range []string{"Ki", "Mi", "Gi", "Ti", "Pi"} {
		if scaled < 1024 {
			break
		}
		scaled /= 1024
		suffix = larger
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", scaled), ".0") + suffix
}

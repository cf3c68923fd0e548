package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/odhsim/odhsim/internal/reports"
)

// A fitting narrows the nodes down to those that could take a pod. The step that leaves none is the reason why it waits.
type fitting struct {
	pod    *corev1.Pod
	wanted amounts
	fleet  []*machine
	left   []*machine
}

// whyUnschedulable explains a pod that the scheduler has turned down. What no change of load can mend comes first.
func (s *survey) whyUnschedulable(pod *corev1.Pod, schedulerMessage string) *reports.Reason {
	claimed, claimProblem := s.claimedDevices(pod)
	f := &fitting{pod: pod, wanted: requestsOf(pod), fleet: s.machines, left: s.machines}
	maps.Copy(f.wanted, claimed)
	for _, step := range []func() *reports.Reason{f.bySelector, f.bySize, f.byTaints} {
		reason := step()
		if reason != nil {
			reason.Never = true
			return reason
		}
	}
	if claimProblem != nil {
		return claimProblem
	}
	for _, step := range []func() *reports.Reason{func() *reports.Reason { return s.unboundVolume(pod) }, f.byAvailability, f.byFreeRoom} {
		reason := step()
		if reason != nil {
			return reason
		}
	}
	return fromScheduler(schedulerMessage)
}

// keep narrows the nodes down, unless that would leave none.
func (f *fitting) keep(suits func(*machine) bool) bool {
	var kept []*machine
	for _, m := range f.left {
		if suits(m) {
			kept = append(kept, m)
		}
	}
	if len(kept) > 0 {
		f.left = kept
	}
	return len(kept) > 0
}

func (f *fitting) bySelector() *reports.Reason {
	if len(f.fleet) == 0 {
		return because(reports.CauseNodesDown, "the cluster has no nodes")
	}
	selector := labels.Set(f.pod.Spec.NodeSelector)
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		label := labels.SelectorFromValidatedSet(labels.Set{key: selector[key]})
		if !f.keep(func(m *machine) bool { return label.Matches(labels.Set(m.Labels)) }) {
			return because(reports.CauseSelector, "no node matches its node selector %s", selector)
		}
	}
	affinity := nodeaffinity.GetRequiredNodeAffinity(f.pod)
	matches := func(m *machine) bool {
		// An affinity that cannot be parsed matches no node, as in the scheduler.
		matched, _ := affinity.Match(m.Node)
		return matched
	}
	if !f.keep(matches) {
		return because(reports.CauseSelector, "no node matches its node affinity")
	}
	return nil
}

// compareResources puts devices first, since they are what is scarce.
func compareResources(a, b corev1.ResourceName) int {
	rank := func(name corev1.ResourceName) int {
		if strings.Contains(string(name), ".") {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

func (f *fitting) resources() []corev1.ResourceName {
	return slices.SortedFunc(maps.Keys(f.wanted), compareResources)
}

func (f *fitting) bySize() *reports.Reason {
	for _, name := range f.resources() {
		if f.keep(func(m *machine) bool { return m.whenHealthy[name] >= f.wanted[name] }) {
			continue
		}
		var most int64
		for _, m := range f.left {
			most = max(most, m.whenHealthy[name])
		}
		nodes := "no node"
		if len(f.left) < len(f.fleet) {
			nodes += " of " + f.pools()
		}
		if most == 0 {
			return because(reports.CauseTooLarge, "%s has %s", nodes, name)
		}
		wanted := reports.Amount(string(name), f.wanted[name])
		return because(reports.CauseTooLarge, "%s has %s %s: the most is %s", nodes, wanted, name, reports.Amount(string(name), most))
	}
	return nil
}

func (f *fitting) untolerated(m *machine) (corev1.Taint, bool) {
	return scheduling.FindMatchingUntoleratedTaint(logr.Discard(), m.lastingTaints(), f.pod.Spec.Tolerations, nil, true)
}

func (f *fitting) byTaints() *reports.Reason {
	tolerated := func(m *machine) bool {
		_, repelled := f.untolerated(m)
		return !repelled
	}
	if f.keep(tolerated) {
		return nil
	}
	taint, _ := f.untolerated(f.left[0])
	f.keep(func(m *machine) bool {
		return slices.ContainsFunc(m.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
	})
	return because(reports.CauseTaint, "it does not tolerate the taint %s of %s", taint.ToString(), f.pools())
}

func (f *fitting) byAvailability() *reports.Reason {
	if f.keep(func(m *machine) bool { return m.unavailable() == "" }) {
		return nil
	}
	return because(reports.CauseNodesDown, "the nodes of %s that could take it are %s", f.pools(), f.left[0].unavailable())
}

func (f *fitting) byFreeRoom() *reports.Reason {
	for _, name := range f.resources() {
		if f.keep(func(m *machine) bool { return m.free[name] >= f.wanted[name] }) {
			continue
		}
		cause := reports.CauseNoFreeRoom
		if strings.Contains(string(name), ".") {
			cause = reports.CauseNoFreeDevice
		}
		return because(cause, "%s%s", f.shortage(name), f.unhealthy(name))
	}
	return nil
}

func (f *fitting) shortage(name corev1.ResourceName) string {
	var most int64
	for _, m := range f.left {
		most = max(most, m.free[name])
	}
	if name == corev1.ResourcePods {
		return fmt.Sprintf("the nodes of %s hold as many pods as they can", f.pools())
	}
	if most == 0 {
		return fmt.Sprintf("no free %s in %s", name, f.pools())
	}
	const text = "too little free %s in %s: it needs %s, and no node has more than %s"
	return fmt.Sprintf(text, name, f.pools(), reports.Amount(string(name), f.wanted[name]), reports.Amount(string(name), most))
}

func (f *fitting) unhealthy(name corev1.ResourceName) string {
	var count int64
	for _, m := range f.left {
		for _, devices := range m.devices {
			if devices.Resource == string(name) {
				count += devices.Unhealthy
			}
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d unhealthy)", count)
}

// pools names the pools of the nodes that are left.
func (f *fitting) pools() string {
	const mostNamed = 5
	found := map[string]bool{}
	for _, m := range f.left {
		found[m.pool()] = true
	}
	names := slices.SortedFunc(maps.Keys(found), compareNames)
	switch {
	case len(names) == 1:
		return "pool " + names[0]
	case len(names) > mostNamed:
		return fmt.Sprintf("%d pools", len(names))
	}
	return "pools " + strings.Join(names, ", ")
}

// otherRules match the parts of the scheduler's message that the steps above do not work out.
var otherRules = regexp.MustCompile(`[:,] \d+ ([^:,.]*(?:pod affinity|anti-affinity|spread|ports|volume|claims)[^,.]*)`)

// fromScheduler explains a pod for which some node has room. If no further rule holds it, the scheduler has yet to try again.
func fromScheduler(message string) *reports.Reason {
	message, _, _ = strings.Cut(message, " preemption:")
	rule := otherRules.FindStringSubmatch(message)
	if rule == nil {
		return because(reports.CauseStarting, "the scheduler has yet to try it again")
	}
	if strings.Contains(rule[1], "claims") {
		return because(reports.CauseNoFreeDevice, "no node has free devices that meet its claims")
	}
	return because(reports.CauseUnschedulable, "the nodes that have room %s", strings.TrimPrefix(rule[1], "node(s) "))
}

package kernel

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// addWorkloads compares where the input's workloads run with and without the lost devices. An upgrade drains every node,
// so in both they are placed afresh.
func (f *Forecast) addWorkloads(report *check.Report, before, after *check.Report) {
	if before == nil {
		before = after
	}
	unchecked := 0
	for _, c := range before.Cases {
		if c.Outcome != reports.Passed {
			unchecked++
		}
	}
	if unchecked > 0 {
		const text = "odhsim check fails or skips %d of the objects even now, and a workload that it cannot place is left out here"
		report.Notes = append(report.Notes, fmt.Sprintf(text, unchecked))
	}
	if before.Capacity == nil || after.Capacity == nil {
		return
	}
	report.Capacity = after.Capacity
	sources := map[reports.Ref]manifest.Object{}
	for _, obj := range f.input.Objects {
		sources[reports.Ref{Kind: obj.GetKind(), Namespace: namespaceOf(obj), Name: obj.GetName()}] = obj
	}
	onLost := f.holders(before.Capacity, noDriver)
	atRisk := f.holders(after.Capacity, unknown)
	for _, was := range before.Capacity.Workloads {
		source, isOwn := sources[was.Ref]
		if !isOwn {
			continue
		}
		is, _ := after.Capacity.Find(was.Ref)
		v := newVerdict(&f.input, source, was.Ref.String(), nil)
		v.comparePlaces(was, is, exposure{lostPool: onLost[was.Ref], unknownPool: atRisk[was.Ref]})
		v.softenErrors(f.doubtAboutLosses())
		report.Cases = append(report.Cases, v.Case)
	}
}

// holders gives, for each workload that holds a device whose driver has an outlook, the name of that device's pool.
func (f *Forecast) holders(capacity *reports.Capacity, wanted outlook) map[reports.Ref]string {
	byNode := f.devicesWith(wanted)
	holders := map[reports.Ref]string{}
	for _, p := range capacity.Pools {
		for _, node := range p.Nodes {
			for _, holder := range holdersOn(node, byNode[node.Name]) {
				holders[holder.Workload] = p.Name
			}
		}
	}
	return holders
}

func holdersOn(node reports.Node, resources []corev1.ResourceName) []reports.Holder {
	var holders []reports.Holder
	for _, devices := range node.Devices {
		// DRA's devices go by the name of their driver, and only accelerators are published in that way.
		if slices.Contains(resources, corev1.ResourceName(devices.Resource)) || devices.DRA && len(resources) > 0 {
			holders = append(holders, devices.Holders...)
		}
	}
	return holders
}

// An exposure names the pools whose devices a workload holds: one that loses them, before the upgrade, and one that may,
// after it. Either may be empty.
type exposure struct{ lostPool, unknownPool string }

func isUndecided(workload reports.Workload) bool {
	return workload.Reason != nil && workload.Reason.Cause == reports.CauseStarting
}

// comparePlaces gives a workload its verdict.
func (v *verdict) comparePlaces(was, is reports.Workload, exposed exposure) {
	switch {
	case isUndecided(was) || isUndecided(is):
		v.leaveUnknown(nil, "the cluster has not decided in time where it runs")
	case is.Running < was.Running:
		v.strand(was, is, exposed)
	case exposed.unknownPool != "":
		v.leaveUnknown(nil, "it runs on %s, and pool %s may or may not keep its GPUs", is.Where(), exposed.unknownPool)
	case was.Running == 0 && was.Reason != nil && is.Reason != nil:
		v.leaveUnknown(nil, "it does not run before the upgrade either: %s", was.Why())
	case slices.Equal(was.Places, is.Places):
		v.Verdict = "runs as before"
	default:
		v.Verdict = "runs"
		v.add(reports.Note, topicPlacement, nil, "it runs on %s, and ran on %s", is.Where(), cmp.Or(was.Where(), "no node"))
	}
}

// strand gives only a warning for a workload whose room others have taken, since that depends on who comes first.
func (v *verdict) strand(was, is reports.Workload, exposed exposure) {
	v.Verdict = topicStranded
	level := reports.Warning
	if exposed.lostPool != "" {
		level = reports.Error
	}
	why := cmp.Or(is.Why(), "it has been preempted")
	remark := v.add(level, topicStranded, nil, "%d of its pods ran, on %s, and %d will: %s", was.Running, was.Where(), is.Running, why)
	remark.Fix = "Give the Module a driver for the kernel before the upgrade, or make room for it on a pool that keeps its GPUs."
}

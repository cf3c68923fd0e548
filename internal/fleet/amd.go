package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	amdPrefix = "amd.com/gpu."
	wholeGPU  = "spx_nps1"
)

type partitions struct {
	Strategy string `yaml:"strategy"`
	// Styles says how many GPUs have each style.
	Styles map[string]int64 `yaml:"styles"`
}

// describeAMD adds what AMD's device plugin and node labeller would report.
func (a accelerators) describeAMD(h *hardware) *fault {
	styles := map[string]int64{wholeGPU: a.Count}
	if a.Partitions != nil {
		if fault := a.Partitions.apply(h, a.Count); fault != nil {
			return fault
		}
		styles = a.Partitions.Styles
	}
	h.labels[nfdPrefix+"amd-gpu"] = "true"
	h.labels[nfdPrefix+"amd-gpu-"+strings.ToLower(a.Model)] = "true"
	for fact := range h.model.facts {
		h.labelAMDFact(fact, styles)
	}
	partitionable := h.model.partitions != nil
	h.labels[amdPrefix+"compute-partitioning-supported"] = strconv.FormatBool(partitionable)
	h.labels[amdPrefix+"memory-partitioning-supported"] = strconv.FormatBool(partitionable)
	styleNames := slices.Collect(maps.Keys(styles))
	if partitionable && len(styleNames) == 1 {
		h.labels[amdPrefix+"compute-memory-partition"] = styleNames[0]
	}
	return nil
}

// labelAMDFact labels a fact with its value if all devices agree, and otherwise with the number of devices that have each value.
func (h *hardware) labelAMDFact(fact string, styles map[string]int64) {
	devicesByValue := map[string]int64{}
	for style, gpus := range styles {
		split := max(1, h.model.partitions[style])
		value := factOfPartition(fact, h.model.facts[fact], split)
		devicesByValue[value] += gpus * split
	}
	label := amdPrefix + fact
	for value, devices := range devicesByValue {
		if value == "" {
			continue
		}
		h.labels["beta."+label+"."+value] = fmt.Sprint(devices)
		if len(devicesByValue) == 1 {
			h.labels[label] = value
			h.labels["beta."+label] = value
		} else {
			h.labels[label+"."+value] = fmt.Sprint(devices)
		}
	}
}

// factOfPartition returns a fact for one of split equal parts of a GPU, or "" where it is not confirmed.
func factOfPartition(fact, whole string, split int64) string {
	switch {
	case split > 1 && fact == "vram":
		return ""
	case strings.HasSuffix(fact, "-count"):
		units, _ := strconv.ParseInt(whole, 10, 64)
		return fmt.Sprint(units / split)
	}
	return whole
}

// apply replaces the node's total of whole GPUs with their partitions.
func (p partitions) apply(h *hardware, total int64) *fault {
	strategy := cmp.Or(p.Strategy, "single")
	if fault := checkStrategy("partitions", strategy); fault != nil {
		return fault
	}
	if strategy == "single" && len(p.Styles) > 1 {
		return faultAt("partitions styles",
			"the plugin refuses differing styles under the single strategy: choose one style, or strategy mixed")
	}
	clear(h.devices)
	var covered int64
	for _, style := range slices.Sorted(maps.Keys(p.Styles)) {
		split := h.model.partitions[style]
		gpus := p.Styles[style]
		if split == 0 || gpus < 1 || gpus > total {
			return faultAt("partitions styles "+style, "%d GPUs in style %q is not possible: choose from 1 to %d, in %s",
				gpus, style, total, choices(h.model.partitions))
		}
		name := amd.resource
		if strategy == "mixed" {
			name = corev1.ResourceName("amd.com/" + style)
		}
		h.devices[name] = gpus * split
		covered += gpus
	}
	if covered != total {
		return faultAt("partitions styles", "the styles cover %d GPUs, but the node has %d", covered, total)
	}
	return nil
}

package fleet

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
)

const (
	nvidiaPrefix  = "nvidia.com/"
	maxTimeSlices = 1000
)

type timeSlicing struct {
	Replicas                   int64 `yaml:"replicas"`
	RenameByDefault            bool  `yaml:"renameByDefault"`
	FailRequestsGreaterThanOne bool  `yaml:"failRequestsGreaterThanOne"`
}

// nvidiaSoftware holds the labels that the GPU operator puts on every node, without their prefix.
var nvidiaSoftware = map[string]string{
	"gpu.present":                      "true",
	"gpu.replicas":                     "1",
	"gpu.sharing-strategy":             "none",
	"gpu.mode":                         "compute",
	"mig.strategy":                     "single",
	"mps.capable":                      "false",
	"vgpu.present":                     "false",
	"cuda.driver-version.full":         "580.126.20",
	"cuda.driver-version.major":        "580",
	"cuda.driver-version.minor":        "126",
	"cuda.driver-version.revision":     "20",
	"cuda.driver.major":                "580",
	"cuda.driver.minor":                "126",
	"cuda.driver.rev":                  "20",
	"cuda.runtime-version.full":        "13.0",
	"cuda.runtime-version.major":       "13",
	"cuda.runtime-version.minor":       "0",
	"cuda.runtime.major":               "13",
	"cuda.runtime.minor":               "0",
	"gpu.deploy.driver":                "true",
	"gpu.deploy.container-toolkit":     "true",
	"gpu.deploy.device-plugin":         "true",
	"gpu.deploy.gpu-feature-discovery": "true",
	"gpu.deploy.dcgm":                  "true",
	"gpu.deploy.dcgm-exporter":         "true",
	"gpu.deploy.node-status-exporter":  "true",
	"gpu.deploy.operator-validator":    "true",
}

// describeNVIDIA adds what NVIDIA's device plugin and feature discovery would report.
func (a accelerators) describeNVIDIA(h *hardware) *fault {
	labels := maps.Clone(nvidiaSoftware)
	for fact, value := range h.model.facts {
		labels["gpu."+fact] = value
	}
	labels["gpu.count"] = fmt.Sprint(a.Count)
	labels["mig.capable"] = strconv.FormatBool(hasMIG(h.model))
	if hasMIG(h.model) {
		labels["gpu.deploy.mig-manager"] = "true"
		labels["mig.config"] = "all-disabled"
		labels["mig.config.state"] = "success"
	}
	if a.MIG != nil {
		if fault := a.MIG.apply(h, labels, a.Count); fault != nil {
			return fault
		}
	}
	if a.TimeSlicing != nil {
		if fault := a.TimeSlicing.apply(h, labels); fault != nil {
			return fault
		}
	}
	for key, value := range labels {
		h.labels[nvidiaPrefix+key] = value
	}
	return nil
}

// apply advertises each device several times over.
func (t timeSlicing) apply(h *hardware, labels map[string]string) *fault {
	if t.Replicas < 2 || t.Replicas > maxTimeSlices {
		return faultAt("timeSlicing replicas", "%d replicas is not possible: choose from 2 to %d", t.Replicas, maxTimeSlices)
	}
	shared := deviceCounts{}
	for name, count := range h.devices {
		prefix := strings.TrimPrefix(string(name), nvidiaPrefix)
		labels[prefix+".replicas"] = fmt.Sprint(t.Replicas)
		labels[prefix+".sharing-strategy"] = "time-slicing"
		if t.RenameByDefault {
			name += ".shared"
		} else {
			labels[prefix+".product"] += "-SHARED"
		}
		shared[name] = count * t.Replicas
	}
	h.devices = shared
	h.perDevice = t.Replicas
	h.oneAtMost = t.FailRequestsGreaterThanOne
	return nil
}

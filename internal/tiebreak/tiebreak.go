// Package tiebreak has the scheduler take the first by name of the nodes that it finds equally good. Left alone, it takes
// whichever its workers happen to finish first, and then it is chance whether a later pod finds enough GPUs on one node.
package tiebreak

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kube-scheduler/framework"
)

// A plugin's score is at most 100, so each of two plugins gives one digit of a node's rank, in base 100.
const (
	base  = 100
	ranks = base * base
)

// A Plugin scores nodes by one digit of their rank.
type Plugin struct {
	name string
	// weight is what a step of its digit is worth.
	weight int32
}

// Plugins must all be registered with the scheduler.
var Plugins = []Plugin{{name: "NodeOrderCoarse", weight: base}, {name: "NodeOrderFine", weight: 1}}

// Configure adds the plugins to a default configuration. A single point from any other plugin outweighs both.
func Configure(config *configv1.KubeSchedulerConfiguration) {
	// In a large fleet the scheduler would otherwise look at a sample, which depends on all that it has done before.
	config.PercentageOfNodesToScore = new(int32(100))
	plugins := &config.Profiles[0].Plugins.MultiPoint
	for i, plugin := range plugins.Enabled {
		weight := int32(1)
		if plugin.Weight != nil {
			weight = max(1, *plugin.Weight)
		}
		plugins.Enabled[i].Weight = new(weight * ranks)
	}
	for _, plugin := range Plugins {
		plugins.Enabled = append(plugins.Enabled, configv1.Plugin{Name: plugin.name, Weight: new(plugin.weight)})
	}
}

// New is the plugin's factory.
func (p Plugin) New(context.Context, runtime.Object, framework.Handle) (framework.Plugin, error) {
	return p, nil
}

func (p Plugin) Name() string { return p.name }

// Score leaves all to NormalizeScore, which sees the nodes together.
func (p Plugin) Score(context.Context, framework.CycleState, *corev1.Pod, framework.NodeInfo) (int64, *framework.Status) {
	return 0, nil
}

func (p Plugin) ScoreExtensions() framework.ScoreExtensions { return p }

// NormalizeScore ranks shorter names first, so that gpu-2 comes before gpu-10.
func (p Plugin) NormalizeScore(_ context.Context, _ framework.CycleState, _ *corev1.Pod, scores framework.NodeScoreList) *framework.Status {
	var ordered []*framework.NodeScore
	for i := range scores {
		ordered = append(ordered, &scores[i])
	}
	slices.SortFunc(ordered, func(a, b *framework.NodeScore) int {
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	for place, node := range ordered {
		rank := int64(max(0, ranks-1-place))
		node.Score = rank / int64(p.weight) % base
	}
	return nil
}

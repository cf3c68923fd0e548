package tiebreak

import (
	"fmt"
	"math/rand/v2"
	"testing"

	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kube-scheduler/framework"
)

func TestEachNodeOutranksTheNextByLessThanAPointOfAnotherPlugin(t *testing.T) {
	const nodes = 5000
	config := &configv1.KubeSchedulerConfiguration{Profiles: []configv1.KubeSchedulerProfile{{Plugins: &configv1.Plugins{}}}}
	config.Profiles[0].Plugins.MultiPoint.Enabled = []configv1.Plugin{{Name: "Other"}}
	Configure(config)
	configured := config.Profiles[0].Plugins.MultiPoint.Enabled

	totals := map[string]int64{}
	for i, plugin := range Plugins {
		var scores framework.NodeScoreList
		for _, number := range rand.New(rand.NewPCG(1, uint64(i))).Perm(nodes) {
			scores = append(scores, framework.NodeScore{Name: fmt.Sprint("gpu-", number)})
		}
		plugin.NormalizeScore(t.Context(), nil, nil, scores)
		for _, node := range scores {
			if node.Score < 0 || node.Score > framework.MaxScore {
				t.Fatalf("%s has the score %d", node.Name, node.Score)
			}
			totals[node.Name] += node.Score * int64(*configured[i+1].Weight)
		}
	}
	above := int64(*configured[0].Weight)
	for number := range nodes {
		total := totals[fmt.Sprint("gpu-", number)]
		if total >= above {
			t.Fatalf("gpu-%d has %d, which is not below %d", number, total, above)
		}
		above = total
	}
}

// Package capacity reads from a cluster's API what its nodes and queues have to give, who holds it, and why the rest wait.
package capacity

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/reports"
)

// Read describes the cluster as it is now. It changes nothing, and kinds that the cluster does not serve count as having no objects.
// A workload about which the cluster has not decided yet has the cause reports.CauseStarting.
func Read(ctx context.Context, c client.Client) (*reports.Capacity, error) {
	objects, err := readSnapshot(ctx, c)
	if err != nil {
		return nil, err
	}
	return surveyOf(objects).describe(), nil
}

// A survey is a snapshot with the indexes that the answers need.
type survey struct {
	*snapshot
	family     family
	machines   []*machine
	households map[types.UID]*household
	// lines hold the tickets that wait in each ClusterQueue, in Kueue's order.
	lines map[string][]*ticket
}

func surveyOf(objects *snapshot) *survey {
	s := &survey{snapshot: objects, family: familyOf(objects)}
	s.machines = s.findMachines()
	s.households = s.findHouseholds()
	s.lines = s.findLines()
	return s
}

func (s *survey) describe() *reports.Capacity {
	return &reports.Capacity{Pools: s.pools(), Queues: s.queues(), Workloads: s.workloads()}
}

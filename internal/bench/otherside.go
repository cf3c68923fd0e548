package bench

import (
	"fmt"
	"time"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed"
)

// An otherSide is what the target is compared with: a live cluster, a stored baseline, or nothing.
type otherSide struct {
	// name is empty if there is nothing to compare with.
	name string
	// storedLoads are the baseline's figures.
	storedLoads []reports.LoadResult
	sameMachine bool
	// sameKind is false if, say, one side is the reference and the other a real operator.
	sameKind bool
	// measuresReference is set if the reference runs now, on either side.
	measuresReference bool
}

func (o Options) describeOtherSide(target *testbed.Info, machineID string) otherSide {
	other := otherSide{sameMachine: true, measuresReference: target.Target.Kind == testbed.Reference}
	subject := suite.Describe(target)
	switch {
	case o.Against != nil:
		subject = suite.Describe(o.Against.Info)
		other.name = subject.String()
		other.measuresReference = other.measuresReference || o.Against.Target.Kind == testbed.Reference
	case o.Baseline != nil:
		subject = o.Baseline.Subject
		other.name = fmt.Sprintf("%s, as stored on %s", subject, o.Baseline.Started.Format(time.DateOnly))
		other.storedLoads = o.Baseline.Bench.Loads
		other.sameMachine = o.Baseline.Bench.MachineID == machineID
	}
	other.sameKind = subject.Kind == string(target.Target.Kind)
	return other
}

// notes tell the report's reader how far the figures can be compared.
func (other otherSide) notes() []string {
	var notes []string
	if !other.sameMachine {
		notes = append(notes, "The baseline is from another machine, so only counts are gated.")
	}
	if !other.sameKind {
		notes = append(notes,
			"The sides do different work in the loads that deploy: real manifests on one, the reference's stand-ins on the other.")
	}
	if other.measuresReference {
		notes = append(notes, "The reference runs inside odhsim, so its processor time and memory include the harness's.")
	}
	return notes
}

// comparisonFor returns the comparison of a load before any round. It holds the baseline's figures, if they are of the same size.
func (other otherSide) comparisonFor(load Load, scale float64) Comparison {
	comparison := Comparison{
		LoadResult:  reports.LoadResult{Name: load.Name, Size: load.scaledSize(scale)},
		SameWork:    other.sameKind || !load.Deploys,
		SameMachine: other.sameMachine,
	}
	for _, stored := range other.storedLoads {
		if stored.Name == comparison.Name && stored.Size == comparison.Size {
			comparison.Against = stored.Target
			break
		}
	}
	return comparison
}

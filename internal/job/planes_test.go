package job

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheNumberOfPlanesFollowsTheWorkAndTheMachine(t *testing.T) {
	const plenty = 1 << 40
	for name, row := range map[string]struct {
		pace          pace
		checks, cores int
		memory        uint64
		want          int
	}{
		"one for each core":      {referencePace, 300, 2, plenty, 2},
		"more for a program":     {programPace, 300, 2, plenty, 3},
		"never more than four":   {programPace, 300, 64, plenty, 4},
		"a short run":            {programPace, 39, 8, plenty, 1},
		"little memory":          {programPace, 300, 8, 2*bytesPerPlane + 1, 2},
		"memory that is unknown": {referencePace, 300, 8, 0, 1},
	} {
		NewWithT(t).Expect(row.pace.planes(row.checks, row.cores, row.memory)).To(Equal(row.want), name)
	}
}

func TestTheUserGetsThePlanesThatWereAskedForIfEachHasACheck(t *testing.T) {
	j, _ := newTestJob(t)
	NewWithT(t).Expect(j.planesFor(300, 7)).To(Equal(7))
	NewWithT(t).Expect(j.planesFor(2, 7)).To(Equal(2))
}

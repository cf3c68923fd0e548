package job

import (
	"math"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/odhsim/odhsim/internal/target"
)

const (
	mostPlanes = 4
	// bytesPerPlane is twice what a control plane and an operator take.
	bytesPerPlane = 3 << 30
)

// A pace says how much use a kind of target can make of further control planes.
type pace struct {
	// checksPerPlane is about as many as it takes for another start to be worth it.
	checksPerPlane int
	planesPerCore  float64
}

var (
	referencePace = pace{checksPerPlane: 60, planesPerCore: 1}
	// A real operator limits its own rate of requests, so it leaves its control plane idle for most of the time.
	programPace = pace{checksPerPlane: 20, planesPerCore: 1.5}
)

func (p pace) planes(checks, cores int, memory uint64) int {
	return max(1, min(mostPlanes, int(p.planesPerCore*float64(cores)), checks/p.checksPerPlane, int(memory/bytesPerPlane)))
}

// planesFor returns the number of control planes to share checks among. asked is 0 if the user has left that to us.
func (j *Job) planesFor(checks, asked int) int {
	if asked > 0 {
		return max(1, min(asked, checks))
	}
	if j.Settings.Target == "" {
		return referencePace.planes(checks, runtime.GOMAXPROCS(0), usableMemory())
	}
	// A file that cannot be read is reported when it is started.
	file, err := target.Load(j.Settings.Target)
	if err != nil || file.UsesSharedFolder() {
		return 1
	}
	return programPace.planes(checks, runtime.GOMAXPROCS(0), usableMemory())
}

// usableMemory is the machine's, or the container's limit if that is less.
func usableMemory() uint64 {
	limit, err := memlimit.FromCgroup()
	if err != nil {
		limit = math.MaxUint64
	}
	machine, _ := memlimit.FromSystem()
	return min(limit, machine)
}

package running

import (
	"time"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/status"
)

// The control socket speaks HTTP. Each request is a POST of one JSON value, and each answer is one or more JSON values, or
// the text of an error. The paths have a version, since a cluster may outlive the binary that started it.
const (
	describePath = "/v1/describe"
	statusPath   = "/v1/status"
	watchPath    = "/v1/watch"
	faultPath    = "/v1/fault"
	undoPath     = "/v1/undo"
	stopPath     = "/v1/stop"
	// A run keeps its request to leasePath open for as long as it uses the paths after it.
	leasePath       = "/v1/lease"
	leaseFaultPath  = "/v1/lease/fault"
	leaseTimersPath = "/v1/lease/timers"
	leaseUndoPath   = "/v1/lease/undo"
)

// nothing is the body of a request, or of an answer, that needs none.
type nothing struct{}

// A Description is what a cluster says of itself, even while it is starting.
type Description struct {
	status.Cluster
	// The rest is for a run of scenarios, and is empty until the cluster is ready.
	AdminKubeconfig string        `json:"adminKubeconfig"`
	Identity        string        `json:"identity"`
	Registry        string        `json:"registry"`
	KMM             string        `json:"kmm"`
	Kernel          string        `json:"kernel"`
	Defects         []defects.ID  `json:"defects"`
	Timeout         time.Duration `json:"timeout"`
}

// An Undoing says which faults to take back.
type Undoing struct {
	// Number is that of one fault, or faults.Latest.
	Number int  `json:"number"`
	All    bool `json:"all"`
}

// An Outcome is what came of a fault, or of undoing some.
type Outcome struct {
	// Made is the new fault, unless it has changed nothing or has only mended others. Lifted are those that are no longer in force.
	Made   *faults.Entry  `json:"made"`
	Lifted []faults.Entry `json:"lifted"`
	// Troubles has only the evictions that were caused meanwhile.
	Troubles status.Troubles   `json:"troubles"`
	Capacity *reports.Capacity `json:"capacity"`
	Warnings []string          `json:"warnings"`
}

// A scenarioFault is a fault that must harm nothing outside the scenario's namespace.
type scenarioFault struct {
	faults.Fault
	Namespace string `json:"namespace"`
}

// A frame is one answer to a request that stays open. One with an error is the last.
type frame struct {
	Status *status.Status `json:"status,omitempty"`
	Error  string         `json:"error,omitempty"`
}

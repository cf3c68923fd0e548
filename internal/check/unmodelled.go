package check

import (
	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
)

// reconciles is false on a release of which only admission is modelled.
func (c *checker) reconciles() bool { return c.Release.Has(release.Reconciliation) }

// needsOperatorsProfile reports whether a workload names a profile that only a controller would make: the default one,
// or the copy of one of the dashboard's.
func (c *checker) needsOperatorsProfile(e *entry) bool {
	name := e.sent.GetAnnotations()[api.ProfileAnnotation]
	if c.reconciles() || c.dryRunsOnly || name == "" || c.tree.mayHold(profileKind, anyNamespace, name) {
		return false
	}
	isCopied := c.Release.Has("dashboard-profiles") && c.tree.mayHold(dashboardProfile.GroupKind(), anyNamespace, name)
	return name == api.DefaultProfile || isCopied && c.Memory == nil
}

// lacksConnections reports whether the reference has no webhook for a workload's connections, and says so if it names any.
func (c *checker) lacksConnections(e *entry) bool {
	if c.Target.Kind != testbed.Reference || c.Release.Has("connections") {
		return false
	}
	if e.sent.GetAnnotations()[api.ConnectionsAnnotation] != "" {
		e.note(reports.TopicNotChecked, connectionsPath, "the connections of release %s are not modelled", c.Release.Name)
	}
	return true
}

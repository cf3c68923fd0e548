package testbed

// A Handle lets the public sim.Cluster carry a Cluster that only odhsim's own packages can take out again.
type Handle struct{ cluster Cluster }

// NewHandle wraps a cluster.
func NewHandle(cluster Cluster) Handle { return Handle{cluster} }

func (h Handle) unwrap() Cluster { return h.cluster }

// Unwrap returns the cluster of a value that embeds a Handle.
func Unwrap(holder interface{ unwrap() Cluster }) Cluster { return holder.unwrap() }

// Package invariants holds what must be true of any sequence of writes, with no model of what the writes mean.
package invariants

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

type fields = schemas.Fields

// The tiers say how much of a cluster a check needs. Tier 1 is the fuzzer's work in process, which needs none.
const (
	// ServerTier needs only the API server and webhooks.
	ServerTier = 2
	// ReconciledTier also waits for controllers.
	ReconciledTier = 3
)

// An Invariant is a claim about any sequence of writes, with the check that tests it.
type Invariant struct {
	Name  string
	Claim string
	// Tier is ServerTier or ReconciledTier.
	Tier  int
	check func(context.Context, *trial, mutation.Sequence) error
}

// The invariants that need only the API server and webhooks.
var (
	RulesEvaluate = Invariant{
		Name:  "rules-evaluate",
		Claim: "No CEL rule ends in an evaluation error",
		Tier:  ServerTier,
		check: rulesEvaluate,
	}
	ImmutableFields = Invariant{
		Name:  "immutable-fields",
		Claim: "Removing a field and adding it back does not get round a transition rule",
		Tier:  ServerTier,
		check: immutableFields,
	}
	TiersAgree = Invariant{
		Name:  "tiers-agree",
		Claim: "The API server gives the verdict that odhsim computes in process",
		Tier:  ServerTier,
		check: tiersAgree,
	}
	VersionsAgree = Invariant{
		Name:  "versions-agree",
		Claim: "What fits several versions gets the same verdict in each",
		Tier:  ServerTier,
		check: versionsAgree,
	}
	RoundTrip = Invariant{
		Name:  "round-trip",
		Claim: "What is written is read back, the same each time, apart from the declared losses",
		Tier:  ServerTier,
		check: roundTrip,
	}
	OlderClients = Invariant{
		Name:  "older-clients",
		Claim: "A write through another version that changes nothing loses nothing",
		Tier:  ServerTier,
		check: olderClients,
	}
	ReadsBack = Invariant{
		Name:  "reads-back",
		Claim: "What is admitted can be read in every version",
		Tier:  ServerTier,
		check: readsBack,
	}
	ValidPod = Invariant{
		Name:  "valid-pod",
		Claim: "A usable hardware profile gives its workloads a valid Pod",
		Tier:  ServerTier,
		check: validPod,
	}
)

// The invariants that wait for controllers.
var (
	Reconciles = Invariant{
		Name:  "reconciles",
		Claim: "The target picks up each write, comes to rest, is honest about Ready, and leaves nothing of what is removed",
		Tier:  ReconciledTier,
		check: reconciles,
	}
	SameEnd = Invariant{
		Name:  "same-end-state",
		Claim: "A chain of edits ends as its last spec does when created directly",
		Tier:  ReconciledTier,
		check: sameEnd,
	}
	Rollback = Invariant{
		Name:  "rollback",
		Claim: "Going back to the first spec restores the first state",
		Tier:  ReconciledTier,
		check: rollback,
	}
	Restarts = Invariant{
		Name:  "survives-restart",
		Claim: "A restart in mid-reconcile ends in the same state",
		Tier:  ReconciledTier,
		check: survivesRestart,
	}
	APIErrors = Invariant{
		Name:  "survives-api-errors",
		Claim: "Failed writes in mid-reconcile end in the same state",
		Tier:  ReconciledTier,
		check: survivesAPIErrors,
	}
	TransitionTimes = Invariant{
		Name:  "transition-times",
		Claim: "A condition's time moves only when its status does",
		Tier:  ReconciledTier,
		check: transitionTimes,
	}
	LikeReference = Invariant{
		Name:  "like-the-reference",
		Claim: "The target gives the reference's verdicts and end state",
		Tier:  ReconciledTier,
		check: likeReference,
	}
	Upgrades = Invariant{
		Name:  "upgrades-like-fresh",
		Claim: "An upgrade from the previous release ends as a fresh install of the same spec does",
		Tier:  ReconciledTier,
		check: upgradesLikeFresh,
	}
)

// All lists the invariants.
var All = []Invariant{
	RulesEvaluate, ImmutableFields, TiersAgree, VersionsAgree, RoundTrip, OlderClients, ReadsBack, ValidPod,
	Reconciles, SameEnd, Rollback, Restarts, APIErrors, TransitionTimes, LikeReference, Upgrades,
}

// Named finds an invariant.
func Named(name string) (Invariant, error) {
	var names []string
	for _, invariant := range All {
		if invariant.Name == name {
			return invariant, nil
		}
		names = append(names, invariant.Name)
	}
	return Invariant{}, fmt.Errorf("unknown invariant %q: choose from %s", name, strings.Join(names, ", "))
}

// A Violation is one way in which an invariant was broken.
type Violation struct {
	// Cause is the same for the same fault, whatever the input.
	Cause string
	// Field is empty if the check cannot tell which field is to blame.
	Field   string
	Message string
}

// Fact describes a violation, for comparing with the symptoms of known defects.
func (i Invariant) Fact(kind *schemas.Kind, violation Violation) defects.Fact {
	return defects.Fact{Invariant: i.Name, Kind: kind.Stored.GVK.Kind, Field: violation.Field, Value: violation.Message}
}

// A Conversion is the fate of one field on one route.
type Conversion struct {
	Route    string
	Field    string
	Fate     schemas.Fate
	Declared bool
}

// A Count is how many writes were sent, and how many of them were admitted.
type Count struct{ Sent, Admitted int }

// An Outcome is all that one check saw.
type Outcome struct {
	// Verdicts is how often the check got as far as judging something. If it is 0, the check has shown nothing.
	Verdicts    int
	Violations  []Violation
	Conversions []Conversion

	DryRuns, StoredWrites Count
}

// Refused is how many writes the server said no to.
func (o Outcome) Refused() int {
	return o.DryRuns.Sent - o.DryRuns.Admitted + o.StoredWrites.Sent - o.StoredWrites.Admitted
}

// Check runs a sequence on a simulated cluster, and undoes it.
func (i Invariant) Check(ctx context.Context, cluster *simulated.Cluster, kind *schemas.Kind, sequence mutation.Sequence) (Outcome, error) {
	if len(sequence) == 0 || sequence[0].Verb != testbed.Create {
		return Outcome{}, errors.New("the first write must be a create")
	}
	for _, write := range sequence {
		if kind.Version(write.Version) == nil {
			return Outcome{}, fmt.Errorf("%s has no version %q", kind.CRD.Name, write.Version)
		}
	}
	t := &trial{kind: kind, outcome: &Outcome{}}
	err := t.inSession(ctx, cluster, func(t *trial) error { return i.check(ctx, t, sequence) })
	return *t.outcome, err
}

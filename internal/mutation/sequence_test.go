package mutation

import (
	"reflect"
	"slices"
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/release"

	"github.com/odhsim/odhsim/internal/schemas"
)

// clusterKind returns the baseline's DataScienceCluster.
func clusterKind(t *testing.T) *schemas.Kind {
	t.Helper()
	crds, err := release.Baseline().CRDs(api.ProjectODH, api.ODH)
	if err != nil {
		t.Fatal(err)
	}
	kind, err := schemas.New(crds[0])
	if err != nil {
		t.Fatal(err)
	}
	return kind
}

func widgetKind(t *testing.T) *schemas.Kind {
	t.Helper()
	folder, err := schemas.Read(widgetCRD)
	if err != nil {
		t.Fatal(err)
	}
	kind, err := schemas.New(folder.CRDs[0])
	if err != nil {
		t.Fatal(err)
	}
	return kind
}

func generatorFor(kind *schemas.Kind, seed int64) *Generator {
	g := New(seed, NewDictionary([]*schemas.Kind{kind}))
	g.Density = 0.6
	return g
}

func TestOneSeedReplaysExactlyAndAnotherDiffers(t *testing.T) {
	kind := clusterKind(t)
	chain := func(seed int64) Sequence { return generatorFor(kind, seed).Chain(t.Context(), kind, 6) }
	first := chain(7)
	if !reflect.DeepEqual(first, chain(7)) {
		t.Error("one seed gave two sequences")
	}
	if reflect.DeepEqual(first, chain(8)) {
		t.Error("two seeds gave one sequence")
	}
}

func TestShrinkingLeavesOnlyWhatMatters(t *testing.T) {
	kind := clusterKind(t)
	sequence := generatorFor(kind, 7).Chain(t.Context(), kind, 6)
	places := kind.Version(sequence[0].Version).Places(sequence[0].Body)
	needed := places[slices.IndexFunc(places, schemas.Place.Leaf)]
	shrunk := Shrink(sequence, 200, func(s Sequence) bool { return needed.Path.In(s[0].Body) != nil })
	want := schemas.Set(nil, needed.Path, needed.Value)
	if len(shrunk) != 1 || !reflect.DeepEqual(shrunk[0].Body, want) {
		t.Errorf("got %v, want only %v", shrunk, want)
	}
}

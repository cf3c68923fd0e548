package queues

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestASeedAlwaysGivesTheSameSet(t *testing.T) {
	g := NewWithT(t)
	g.Expect(NewSet(3)).To(Equal(NewSet(3)))
	g.Expect(NewSet(3).Moves).NotTo(Equal(NewSet(4).Moves))
}

func TestOnlyAJobThatIsThereIsDeleted(t *testing.T) {
	deletions := 0
	for seed := range uint64(50) {
		present := map[string]bool{}
		for _, move := range NewSet(seed).Moves {
			name := move.Objects[0].GetName()
			if move.Delete != present[name] {
				t.Fatalf("seed %d: %s is there: %t, and is deleted: %t", seed, name, present[name], move.Delete)
			}
			present[name] = !move.Delete
			if move.Delete {
				deletions++
			}
		}
	}
	NewWithT(t).Expect(deletions).To(BeNumerically(">", 50))
}

func TestOneReplicaMoreAtAnyMoveIsADifference(t *testing.T) {
	g := NewWithT(t)
	const replica = "web: q admits 1 of main, with 1 GPUs of red"
	sets := []Set{{Namespace: "a", Moves: make([]Move, 3)}}
	ours := map[string][]State{"a": {{replica}, {replica, replica}, nil}}
	theirs := map[string][]State{"a": {{replica}, {replica}, nil}}
	var out strings.Builder
	g.Expect(Compare(&out, sets, ours, theirs)).To(BeZero())
	g.Expect(out.String()).To(ContainSubstring("after move 2\n  only odhsim's: " + replica + "\n0 of 1"))
	g.Expect(Compare(&out, sets, ours, ours)).To(Equal(1))
	g.Expect(out.String()).To(ContainSubstring("3 jobs,  1 admitted at some time, 1 preempted"))
}

func TestAnotherFlavorIsShownAndIsNoOtherAdmission(t *testing.T) {
	g := NewWithT(t)
	sets := []Set{{Namespace: "a", Moves: make([]Move, 1)}}
	ours := map[string][]State{"a": {{"web: q admits 1 of main, with 1 GPUs of red"}}}
	theirs := map[string][]State{"a": {{"web: q admits 1 of main, with 1 GPUs of blue"}}}
	var out strings.Builder
	g.Expect(Compare(&out, sets, ours, theirs)).To(Equal(1))
	g.Expect(out.String()).To(ContainSubstring("PLACED OTHERWISE"))
	g.Expect(out.String()).To(ContainSubstring("and 0 also give them the same flavors"))
}

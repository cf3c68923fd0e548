package conformance_test

import (
	"context"
	"encoding/json"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fuzz"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

var _ = Describe("Mutation:", Label("fuzz"), func() {
	It("a short campaign rediscovers known defects, and raises no other alarm", func(ctx context.Context) {
		campaign, findings, err := fuzz.Run(ctx, startCluster(ctx, testbed.Options{}), fuzz.Options{Seed: 1, Rounds: 2})
		Expect(err).NotTo(HaveOccurred())
		Expect(campaign.Unreached).To(BeEmpty())
		var found []string
		for _, finding := range findings {
			Expect(finding.Outcome).To(Equal(reports.Known), "%s\n%s", finding.Name, finding.Message)
			found = append(found, finding.Defects...)
		}
		Expect(found).To(ContainElements("BUG-1", "BUG-3", "BUG-5", "BUG-12", "BUG-24"))
	})

	chain := func(ctx context.Context, seed int64) (*schemas.Kind, mutation.Sequence) {
		crds, err := testbed.PublishedCRDs(api.ODH)
		Expect(err).NotTo(HaveOccurred())
		kind, err := schemas.New(crds[0])
		Expect(err).NotTo(HaveOccurred())
		g := mutation.New(seed, mutation.NewDictionary([]*schemas.Kind{kind}))
		g.Density = 0.6
		return kind, g.Chain(ctx, kind, 6)
	}

	It("one seed replays exactly, and another differs", func(ctx context.Context) {
		text := func(seed int64) string {
			_, sequence := chain(ctx, seed)
			data, _ := json.Marshal(sequence)
			return string(data)
		}
		Expect(text(7)).To(And(Equal(text(7)), Not(Equal(text(8)))))
	})

	It("shrinking leaves only what matters", func(ctx context.Context) {
		kind, sequence := chain(ctx, 7)
		places := kind.Version(sequence[0].Version).Places(sequence[0].Body)
		needed := places[slices.IndexFunc(places, schemas.Place.Leaf)]
		shrunk := mutation.Shrink(sequence, 200, func(s mutation.Sequence) bool { return needed.Path.In(s[0].Body) != nil })
		Expect(shrunk).To(HaveExactElements(HaveField("Body", schemas.Set(nil, needed.Path, needed.Value))))
	})
})

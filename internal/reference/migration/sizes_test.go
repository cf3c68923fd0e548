package migration

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

func sizesOf(text string) []size {
	return sizesIn(enginetest.Object(dashboardConfigKind, "", "a", "{spec: {notebookSizes: "+text+"}}"), "notebookSizes")
}

func TestAnAcceleratorsProfileSpansAllTheSizes(t *testing.T) {
	g := NewWithT(t)
	got, err := spanOf(sizesOf(`[{resources: {requests: {cpu: "2", memory: 900Mi}, limits: {cpu: "10", memory: 2Gi}}},
		{resources: {requests: {cpu: 1500m, memory: 1Gi}, limits: {cpu: "9", memory: 3Gi}}}]`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(got).To(Equal(size{requests: amount{cpu: "1500m", memory: "900Mi"}, limits: amount{cpu: "10", memory: "3Gi"}}))

	got, err = spanOf(nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(got.limits).To(Equal(amount{cpu: "30", memory: "120Gi"}))
}

func TestASizeWithABareNumberFailsTheMigration(t *testing.T) {
	_, err := spanOf(sizesOf(`[{name: Small, resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: "2", memory: 1Gi}}}]`))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("containerSize Small")))
}

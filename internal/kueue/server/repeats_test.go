package server

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

func TestAReasonToWaitIsNotWrittenOverAndOver(t *testing.T) {
	g := NewWithT(t)
	scheme := runtime.NewScheme()
	g.Expect(v1beta2.AddToScheme(scheme)).To(Succeed())
	filter := &repeatFilter{Client: fake.NewClientBuilder().WithScheme(scheme).Build()}
	writesOfTen := func(status metav1.ConditionStatus, message string) int {
		workload := &v1beta2.Workload{}
		workload.Status.Conditions = []metav1.Condition{{Type: v1beta2.WorkloadQuotaReserved, Status: status, Message: message}}
		writes := 0
		for range 10 {
			if !filter.isRepeat(t.Context(), workload) {
				writes++
			}
		}
		return writes
	}
	g.Expect(writesOfTen(metav1.ConditionFalse, "no CPU")).To(Equal(mostRepeats))
	g.Expect(writesOfTen(metav1.ConditionFalse, "no GPU")).To(Equal(mostRepeats))
	g.Expect(writesOfTen(metav1.ConditionFalse, "no CPU")).To(BeZero())
	g.Expect(writesOfTen(metav1.ConditionTrue, "admitted")).To(Equal(10))

	g.Expect(filter.Create(t.Context(), &v1beta2.ClusterQueue{ObjectMeta: metav1.ObjectMeta{Name: "new"}})).To(Succeed())
	g.Expect(writesOfTen(metav1.ConditionFalse, "no CPU")).To(Equal(mostRepeats))
}

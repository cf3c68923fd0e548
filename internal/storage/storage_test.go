package storage

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func defaultClass(name string) *storagev1.StorageClass {
	return &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{defaultAnnotation: "true"}}}
}

func TestAClaimIsBoundIfItsClassOrItsVolumeExists(t *testing.T) {
	cases := []struct {
		binder        Binder
		class, volume string
		bound         bool
	}{
		{class: DefaultClass, bound: true},
		{class: "absent"},
		{class: ""},
		{class: "absent", binder: Binder{AnyClass: true}, bound: true},
		{volume: "static", bound: true},
		{class: DefaultClass, volume: "absent"},
	}
	for _, c := range cases {
		g := NewWithT(t)
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "data"}}
		claim.Spec = corev1.PersistentVolumeClaimSpec{StorageClassName: &c.class, VolumeName: c.volume}
		static := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "static"}}
		cluster := fake.NewClientBuilder().WithObjects(claim, static, defaultClass(DefaultClass)).Build()
		key := client.ObjectKeyFromObject(claim)
		g.Expect(client.IgnoreNotFound(c.binder.sync(t.Context(), cluster, cluster, key))).To(Succeed())
		g.Expect(cluster.Get(t.Context(), key, claim)).To(Succeed())
		g.Expect(claim.Status.Phase == corev1.ClaimBound).To(Equal(c.bound), "%+v", c)

		g.Expect(cluster.Delete(t.Context(), claim)).To(Succeed())
		g.Expect(client.IgnoreNotFound(c.binder.sync(t.Context(), cluster, cluster, key))).To(Succeed())
		var volumes corev1.PersistentVolumeList
		g.Expect(cluster.List(t.Context(), &volumes)).To(Succeed())
		g.Expect(volumes.Items).To(ConsistOf(HaveField("Name", "static")))
	}
}

func TestOurClassIsTheDefaultOnlyWhileTheUserHasNone(t *testing.T) {
	g := NewWithT(t)
	ours := defaultClass(DefaultClass)
	theirs := defaultClass("fast")
	cluster := fake.NewClientBuilder().WithObjects(ours, theirs).Build()
	afterAPass := func() string {
		g.Expect(yieldToOtherDefault(t.Context(), cluster)).To(Succeed())
		g.Expect(cluster.Get(t.Context(), client.ObjectKeyFromObject(ours), ours)).To(Succeed())
		return ours.Annotations[defaultAnnotation]
	}
	g.Expect(afterAPass()).To(Equal("false"))
	g.Expect(cluster.Delete(t.Context(), theirs)).To(Succeed())
	g.Expect(afterAPass()).To(Equal("true"))
}

package existing

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/testbed"
)

var (
	configMap = api.Kind("v1", "ConfigMap")
	// A 2.x platform serves no other version.
	oldDSC = api.DataScienceCluster.GroupKind().WithVersion("v1")
)

// serving returns a builder of a cluster in memory that knows ConfigMaps and these kinds.
func serving(kinds ...schema.GroupVersionKind) *fake.ClientBuilder {
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{configMap.GroupVersion(), oldDSC.GroupVersion()})
	mapper.Add(configMap, meta.RESTScopeNamespace)
	for _, kind := range kinds {
		mapper.Add(kind, meta.RESTScopeRoot)
	}
	return fake.NewClientBuilder().WithScheme(runtime.NewScheme()).WithRESTMapper(mapper)
}

func TestAClusterIsWritableOnlyIfItSurelyHasNoPlatform(t *testing.T) {
	forbidden := interceptor.Funcs{List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
		return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no rights"))
	}}
	for name, row := range map[string]struct {
		server   *fake.ClientBuilder
		readOnly OmegaMatcher
		projects []api.Project
	}{
		"no CRDs":    {serving(), BeEmpty(), nil},
		"no objects": {serving(oldDSC), BeEmpty(), []api.Project{api.ProjectODH}},
		"a platform": {
			serving(oldDSC).WithObjects(api.Object(oldDSC, "", "a")), ContainSubstring("already has"), []api.Project{api.ProjectODH},
		},
		"no rights": {serving(oldDSC).WithInterceptorFuncs(forbidden), ContainSubstring("may not see"), []api.Project{api.ProjectODH}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			c := &cluster{Info: &testbed.Info{Client: row.server.Build()}}
			c.describe(t.Context())
			g.Expect(c.Target.Implements).To(Equal(row.projects))
			g.Expect(c.lookForPlatform(t.Context())).To(Succeed())
			g.Expect(c.ReadOnly).To(row.readOnly)
		})
	}
}

func TestASessionChangesOnlyWhatGoesWithItsOwnObjects(t *testing.T) {
	g := NewWithT(t)
	object := func(namespace, name string, owner types.UID) *unstructured.Unstructured {
		obj := api.Object(configMap, namespace, name)
		obj.SetUID(types.UID(name))
		if owner != "" {
			obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "ours", UID: owner}})
		}
		return obj
	}
	ours := object("apps", "ours", "")
	child := object("apps", "child", "ours")
	inOurNamespace := object("work", "other", "")
	theirs := object("apps", "theirs", "")
	orphan := object("apps", "orphan", "an-earlier-object-of-that-name")

	account := api.Object(api.Kind("v1", "ServiceAccount"), "work", "default")
	server := serving(api.Namespace).WithObjects(child, inOurNamespace, theirs, orphan, account)
	server.WithIndex(account, "metadata.name", func(obj client.Object) []string { return []string{obj.GetName()} })
	sessions := testbed.Sessions{
		Info:      &testbed.Info{Client: server.Build(), Target: testbed.Target{Timeout: testbed.ForeignTimeout}},
		Namespace: "work",
		NewUndoer: func(s *testbed.Session) testbed.Undoer { return undoer{Session: s} },
	}
	session, err := sessions.NewSession(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(session.Do(t.Context(), testbed.Request{Verb: testbed.Create, Object: ours}).Err).To(Succeed())

	patch := func(obj *unstructured.Unstructured) error {
		named := api.Object(configMap, obj.GetNamespace(), obj.GetName())
		return session.Do(t.Context(), testbed.Request{Verb: testbed.Patch, Object: named}).Err
	}
	for _, obj := range []*unstructured.Unstructured{ours, child, inOurNamespace} {
		g.Expect(patch(obj)).To(Succeed(), obj.GetName())
	}
	for _, obj := range []*unstructured.Unstructured{theirs, orphan} {
		g.Expect(patch(obj)).To(MatchError(ContainSubstring("not odhsim's to change")), obj.GetName())
	}
	g.Expect(session.RestartTarget(t.Context())).To(BeAssignableToTypeOf(testbed.Unavailable("")))

	g.Expect(session.Close(t.Context())).To(Succeed())
	g.Expect(session.ReadStored(t.Context(), ours)).To(BeNil())
	g.Expect(session.ReadStored(t.Context(), theirs)).NotTo(BeNil())
}

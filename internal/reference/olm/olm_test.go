package olm

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	operators "github.com/odhsim/odhsim/internal/api/operators/v1"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

const (
	key     = "operators.coreos.com/odh.ns"
	carries = "metadata: {labels: {" + key + ": ''}}\n"
)

func newOLM(t *testing.T, objects ...client.Object) olm {
	t.Helper()
	builder := enginetest.Builder(t, operators.AddToScheme).WithObjects(objects...).WithStatusSubresource(&operators.Operator{})
	for _, kind := range componentKinds {
		for index, values := range indexes {
			builder.WithIndex(api.Object(kind.GroupVersionKind, "", ""), index, values)
		}
	}
	c := builder.Build()
	return olm{Client: c, cache: c}
}

func expectMembers(t *testing.T, o olm, want ...string) {
	t.Helper()
	members, err := o.find(t.Context(), byKey, key)
	enginetest.Must(t, err)
	var got []string
	for _, member := range members {
		got = append(got, member.GetName())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%v carry the key, want %v", got, want)
	}
}

func TestKeyIsAlwaysAValidLabelKey(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for range 200 {
		name := "a"
		for range random.IntN(90) {
			name += []string{"b", ".", "-"}[random.IntN(3)]
		}
		name += "z"
		got := Key(name)
		problems := validation.IsQualifiedName(got)
		if len(problems) > 0 || !strings.HasPrefix(keyPrefix+name, got) {
			t.Errorf("%s: got %s, %v", name, got, problems)
		}
		if len(name) <= 63 && got != keyPrefix+name {
			t.Errorf("%s was cut to %s", name, got)
		}
	}
}

func TestSubscriptionAdoptsItsCSVAndOnlyItsCurrentPlan(t *testing.T) {
	subscription := enginetest.Object(api.Subscription, "ns", "sub",
		"{spec: {name: odh}, status: {installedCSV: csv, installPlanRef: {namespace: ns, name: current}}}")
	o := newOLM(t, subscription,
		enginetest.Object(api.ClusterServiceVersion, "ns", "csv", "{}"), enginetest.Object(api.ClusterServiceVersion, "ns", "other", "{}"),
		enginetest.Object(api.InstallPlan, "ns", "current", "{}"), enginetest.Object(api.InstallPlan, "ns", "earlier", carries))
	_, err := o.reconcilerOf(api.Subscription, o.adoptForSubscription)(t.Context(),
		reconcile.Request{NamespacedName: client.ObjectKeyFromObject(subscription)})
	enginetest.Must(t, err)
	expectMembers(t, o, "csv", "current", "sub")
}

func TestCSVAdoptsWhatItOwns(t *testing.T) {
	csv := enginetest.Object(api.ClusterServiceVersion, "ns", "csv", carries+"spec: {customresourcedefinitions: {owned: [{name: crd}]}}")
	const ownerLabels = "metadata: {labels: {olm.owner.kind: ClusterServiceVersion, olm.owner.namespace: ns, olm.owner: csv}}"
	owned := []client.Object{
		enginetest.Object(api.ConfigMap, "ns", "labelled", ownerLabels),
		enginetest.Object(api.CRD, "", "crd", "{}"),
		enginetest.Object(api.Deployment, "ns", "referring", "metadata: {ownerReferences: [{kind: ClusterServiceVersion, uid: uid-csv}]}"),
	}
	stranger := enginetest.Object(api.Deployment, "ns", "stranger", "{}")
	for _, obj := range owned {
		if !csvOwns(csv, obj) {
			t.Errorf("a change of %s would not start a pass", obj.GetName())
		}
	}
	if csvOwns(csv, stranger) {
		t.Error("a change of a stranger would start a pass")
	}
	o := newOLM(t, append(owned, csv, stranger)...)
	enginetest.Must(t, o.adoptForCSV(t.Context(), csv))
	expectMembers(t, o, "csv", "labelled", "crd", "referring")
}

func TestACopiedCSVLosesItsKeys(t *testing.T) {
	copied := enginetest.Object(api.ClusterServiceVersion, "ns", "csv", carries+"status: {reason: Copied}")
	o := newOLM(t, copied)
	enginetest.Must(t, o.adoptForCSV(t.Context(), copied))
	expectMembers(t, o)
}

func TestOperatorListsSortedRefsWithTheirConditions(t *testing.T) {
	o := newOLM(t,
		enginetest.Object(api.Deployment, "ns", "web", carries+"status: {conditions: [{type: Available, status: 'False'}]}"),
		enginetest.Object(api.ClusterServiceVersion, "ns", "csv", carries+"status: {phase: Succeeded, reason: InstallSucceeded}"),
		enginetest.Object(api.ConfigMap, "ns", "stranger", "{}"))
	// The first pass creates the Operator, and the second fills its status.
	enginetest.Must(t, o.syncOperator(t.Context(), "odh.ns"))
	enginetest.Must(t, o.syncOperator(t.Context(), "odh.ns"))
	operator := api.Object(api.Operator, "", "")
	enginetest.Must(t, o.Get(t.Context(), client.ObjectKey{Name: "odh.ns"}, operator))
	want := enginetest.Parse(`status: {components: {refs: [
		{name: csv, conditions: [{type: Succeeded, status: 'True', reason: InstallSucceeded}]},
		{name: web, conditions: [{type: Available, status: 'False'}]}]}}`)
	if !api.Contains(operator.Object, want) {
		t.Errorf("got %s", api.JSON(operator))
	}
	if err := o.syncOperator(t.Context(), "unused"); !apierrors.IsNotFound(err) {
		t.Errorf("an Operator with no components should not be made: %v", err)
	}
}

func TestCacheHidesCopiesAndUnmanagedObjects(t *testing.T) {
	selectors := map[string]labels.Selector{}
	for obj, filter := range CacheFilters() {
		selectors[obj.GetObjectKind().GroupVersionKind().Kind] = filter.Label
	}
	if selectors["Deployment"].Matches(labels.Set{}) || !selectors["Deployment"].Matches(labels.Set{ManagedLabel: "true"}) {
		t.Errorf("Deployments are picked by %v", selectors["Deployment"])
	}
	if selectors["ClusterServiceVersion"].Matches(labels.Set{copiedLabel: "ns"}) || selectors["Secret"] != nil {
		t.Errorf("the filters are %v", selectors)
	}
}

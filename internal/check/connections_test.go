package check

import (
	"slices"
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

func TestOnlyConnectionsThatCouldWorkAreSetAside(t *testing.T) {
	cases := []struct {
		workload                 api.Workload
		namespace, written, kept string
		existing                 bool
		setAside                 []string
	}{
		{workload: api.Notebook, namespace: "a", written: "a/one, b/two,c, a/d", kept: " b/two,c", setAside: []string{"one", "d"}},
		{workload: api.Notebook, written: "b/two", setAside: []string{"two"}},
		{workload: api.InferenceService, namespace: "a", written: "one", setAside: []string{"one"}},
		{workload: api.InferenceService, namespace: "a", written: "a/one", kept: "a/one"},
		{workload: api.InferenceService, namespace: "a", written: "one", kept: "one", existing: true},
	}
	for _, test := range cases {
		obj := api.Object(test.workload.Kind, test.namespace, "work")
		obj.SetAnnotations(map[string]string{api.ConnectionsAnnotation: test.written})
		setAside := setConnectionsAside(manifest.Object{Unstructured: obj.DeepCopy()}, obj, func(string) bool { return test.existing })
		kept := obj.GetAnnotations()[api.ConnectionsAnnotation]
		if kept != test.kept || !slices.Equal(setAside, test.setAside) {
			t.Errorf("%+v: kept %q and set aside %q", test, kept, setAside)
		}
	}
}

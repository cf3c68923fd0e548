package kinds

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/schemas"
)

// A rule that does not compile would refuse every object, and a path with no parent would be called unknown.
func TestEveryRuleCompilesAndEveryFieldHasItsPlace(t *testing.T) {
	for _, kind := range All() {
		description := Describe(kind)
		var versions []*schemas.Version
		for _, r := range release.All() {
			compiled := description.SchemaIn(r)
			if compiled != nil {
				versions = append(versions, compiled.Versions...)
			}
		}
		seen := map[string]bool{}
		for _, version := range versions {
			for _, rule := range version.Rules {
				// The fields beside a rule may differ by release.
				key := fmt.Sprint(rule.Node.Path, rule.Node.XValidations, len(rule.Node.Children))
				if !seen[key] {
					compileRules(t, version, rule.Node)
				}
				seen[key] = true
			}
		}
		for path := range description.Fields {
			has := func(version *schemas.Version) bool { return version.Root.At(strings.Split(path, ".")) != nil }
			if path != wholeObject && !slices.ContainsFunc(versions, has) {
				t.Errorf("no release has %s in its %s", path, kind)
			}
		}
	}
}

func compileRules(t *testing.T, version *schemas.Version, node *schemas.Node) {
	t.Helper()
	declared := model.SchemaDeclType(node.Structural, node.Parent == nil)
	base := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	results, err := cel.Compile(node.Structural, declared, celconfig.PerCallLimit, base, cel.StoredExpressionsEnvLoader())
	if err != nil {
		t.Errorf("%s, %s: %v", version.GVK, node.Path, err)
	}
	for _, result := range results {
		if result.Error != nil {
			t.Errorf("%s, %s: %v", version.GVK, node.Path, result.Error)
		}
	}
}

func TestAKindDiffersByReleaseAndVersion(t *testing.T) {
	const dashboard = "opendatahub.io/v1alpha OdhDashboardConfig"
	const runtime = "serving.kserve.io/v1alpha1 ServingRuntime"
	const head = "{headGroupSpec: {template: {spec: {containers: [{name: a}]}}}}"
	for _, test := range []struct {
		release, kind, spec string
		accepted            bool
	}{
		{"3.3", dashboard, "{dashboardConfig: {genAiStudio: true}}", true},
		{"2.25", dashboard, "{dashboardConfig: {genAiStudio: true}}", false},
		{"2.25", dashboard, "{dashboardConfig: {enableKServeTimeoutAlternate: true}}", true},
		{"3.3", dashboard, "{dashboardConfig: {enableKServeTimeoutAlternate: true}}", false},
		{"3.4", dashboard, "{modelServing: {deploymentStrategy: sideways}}", false},
		{"3.4", dashboard, "{notebookSizes: [{name: a}]}", false},
		{"3.4", runtime, "{containers: [{name: a, resources: {limits: {cpu: 1, memory: 1Gi}}}]}", true},
		{"3.4", runtime, "{containers: [{name: a, resources: {limits: {memory: lots}}}]}", false},
		{"3.4", runtime, "{containers: [{name: a, imgae: b}]}", false},
		{"3.4", "ray.io/v1 RayCluster", head, true},
		{"3.4", "ray.io/v1alpha1 RayCluster", head, false},
	} {
		apiVersion, name, _ := strings.Cut(test.kind, " ")
		kind := api.Kind(apiVersion, name)
		r, err := release.Named(test.release)
		if err != nil {
			t.Fatal(err)
		}
		spec, err := manifest.Value("spec", test.spec)
		if err != nil {
			t.Fatal(err)
		}
		version := Describe(kind.GroupKind()).SchemaIn(r).Version(kind.Version)
		verdict := version.Admit(t.Context(), schemas.Fields{"spec": spec}, nil, false)
		if verdict.Accepted() != test.accepted {
			t.Errorf("%+v: unknown fields %v, errors %v", test, verdict.Unknown, verdict.Errors)
		}
	}
}

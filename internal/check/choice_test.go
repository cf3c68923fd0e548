package check

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/repository"
)

const oldCluster = "{apiVersion: datasciencecluster.opendatahub.io/v1, kind: DataScienceCluster, metadata: {name: a}}\n---\n"

func subscriptionTo(operator, spec string) string {
	return "{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {name: s}, " +
		"spec: {name: " + operator + ", " + spec + "}}\n---\n"
}

func product(spec string) string { return subscriptionTo(api.RHOAI.Package, spec) }

func inputOf(manifests string) Input {
	return Input{Objects: must(manifest.Objects("stdin", []byte(manifests)))}
}

// brief gives the release and the flavour, and a tilde if the release only stands in.
func brief(choice Choice) string {
	if choice.standsIn {
		return "~" + choice.Release.Name + " " + choice.Flavour
	}
	return choice.Release.Name + " " + choice.Flavour
}

func TestTheReleaseIsFound(t *testing.T) {
	const manual = "installPlanApproval: Manual, channel: stable-3.x, startingCSV: "
	newest := release.Newest().Name
	for _, test := range []struct{ manifests, flag, old, toVersion, want string }{
		{want: newest + " odh"},
		{manifests: subscriptionTo("kueue-operator", "channel: stable"), want: newest + " odh"},
		{manifests: product("channel: ''"), want: newest + " rhoai"},
		{manifests: product("channel: stable"), want: "2.25 rhoai"},
		{manifests: product("channel: fast"), want: "2.25 rhoai"},
		{manifests: product("channel: eus-2.25"), want: "2.25 rhoai"},
		{manifests: product("channel: fast-3.x"), want: "3.3 rhoai"},
		{manifests: product("channel: stable-3.4"), want: "3.4 rhoai"},
		{manifests: product("channel: stable-3.x"), want: "3.5 rhoai"},
		{manifests: product("channel: eus-2.16"), want: "~2.25 rhoai"},
		{manifests: product("channel: stable-3.0"), want: "~3.3 rhoai"},
		{manifests: product("channel: stable-9.0"), want: "~" + newest + " rhoai"},
		{manifests: product("channel: patch-me"), want: "~" + newest + " rhoai"},
		{manifests: product(manual + "rhods-operator.3.3.2"), want: "3.3 rhoai"},
		{manifests: product(manual + "rhods-operator.3.4.0-ea.1"), want: "3.4.0-ea.1 rhoai"},
		{manifests: product(manual + "rhods-operator.3.4.0-ea.2"), want: "~3.4 rhoai"},
		{manifests: product("channel: stable-3.4, startingCSV: rhods-operator.3.3.0"), want: "3.4 rhoai"},
		{manifests: subscriptionTo(api.ODH.Package, manual+"opendatahub-operator.v3.3.0"), want: "3.3 odh"},
		{manifests: subscriptionTo(api.ODH.Package, "channel: fast-3"), want: "3.5 odh"},
		{manifests: subscriptionTo(api.ODH.Package, "channel: fast"), want: "~2.25 odh"},
		{manifests: product("channel: stable") + product("channel: stable-3.3"), want: "~3.3 rhoai"},
		{manifests: product("channel: stable"), flag: "3.4", want: "3.4 rhoai"},
		{flag: "2.25", want: "2.25 rhoai"},
		{flag: "2.16", want: "~2.25 rhoai"},
		{flag: "3.4.1", want: "3.4 odh"},
		{old: product("channel: stable"), want: "2.25 rhoai"},
		{manifests: product("channel: stable-3.3"), old: product("channel: stable"), want: "3.3 rhoai"},
		{manifests: product("channel: stable"), toVersion: "v2", want: "3.3 rhoai"},
		{manifests: product("channel: stable"), toVersion: "v1", want: "2.25 rhoai"},
	} {
		input := inputOf(oldCluster + test.manifests)
		input.Old = inputOf(test.old).Objects
		choice := must(Choose(input, test.flag, Options{ToVersion: test.toVersion}))
		NewWithT(t).Expect(brief(choice)).To(Equal(test.want), "%+v", test)
	}
	for _, flag := range []string{"9.9", "3", "latest"} {
		NewWithT(t).Expect(Choose(Input{}, flag, Options{})).Error().To(MatchError(ContainSubstring("choose from 2.25")))
	}
}

func TestTheRestOfTheTreeSaysTheRelease(t *testing.T) {
	withComponent := func(version, key string) string {
		return "{apiVersion: datasciencecluster.opendatahub.io/" + version + ", kind: DataScienceCluster, metadata: {name: a}, " +
			"spec: {components: {" + key + ": {}}}}\n---\n"
	}
	newest := release.Newest().Name
	for _, test := range []struct {
		manifests string
		// channels are those of the other overlays, the nearest first.
		channels []string
		want     string
	}{
		{oldCluster, []string{"stable"}, "2.25 rhoai"},
		{oldCluster, []string{"stable-3.3", "stable-3.4"}, "~3.3 rhoai"},
		{withComponent("v1", "modelmeshserving"), []string{"stable-3.4", "stable"}, "~2.25 rhoai"},
		{withComponent("v2", "dashboard"), []string{"stable", "stable-3.4"}, "~3.4 rhoai"},
		{withComponent("v2", "dashboard"), []string{"stable"}, "2.25 rhoai"},
		{withComponent("v1", "modelmeshserving"), nil, "~2.25 rhoai"},
		{withComponent("v2", "dashbord"), nil, newest + " odh"},
		{withComponent("v1", "modelmeshserving") + product("channel: beta"), nil, "~2.25 rhoai"},
		{withComponent("v2", "ogx") + product("channel: stable-3.4"), []string{"stable-3.x"}, "3.4 rhoai"},
	} {
		input := inputOf(test.manifests)
		input.Searched = true
		for i, channel := range test.channels {
			installer := repository.Installer{Subscription: inputOf(product("channel: " + channel)).Objects[0], Closeness: -i}
			input.Installers = append(input.Installers, installer)
		}
		NewWithT(t).Expect(brief(must(Choose(input, "", Options{})))).To(Equal(test.want), "%+v", test)
	}
}

func TestTheFlagOutranksTheConfiguration(t *testing.T) {
	input := inputOf(product("channel: stable"))
	input.Release = "3.3"
	NewWithT(t).Expect(brief(must(Choose(input, "", Options{})))).To(Equal("3.3 rhoai"))
	NewWithT(t).Expect(brief(must(Choose(input, "3.4", Options{})))).To(Equal("3.4 rhoai"))
}

func TestOnlyWhatMayDifferIsInDoubt(t *testing.T) {
	for _, test := range []struct {
		release, component string
		want               bool
	}{
		{"3.3", "codeflare", false},
		{"3.2", "codeflare", true},
		{"3.2", "ogx", false},
		{"3.2", "telescope", true},
		{"3.5.0-ea.1", "codeflare", false},
		{"2.16", "aipipelines", false},
		{"2.30", "aipipelines", true},
	} {
		has := keepsField(api.DataScienceCluster.GroupKind(), fieldpath.Path{"spec", "components", test.component})
		NewWithT(t).Expect(must(byName(test.release, "--release")).mayHave(has)).To(Equal(test.want), "%+v", test)
	}
}

func TestARefusalSaysWhichReleasesHaveItsRule(t *testing.T) {
	kueue := fieldpath.Path{"spec", "components", "kueue", "managementState"}
	for _, test := range []struct{ release, refusal, want string }{
		{"3.4", "Managed is no longer supported as a managementState", "this rule holds from 3.3"},
		{"3.5", "cannot modify DataScienceCluster using v1 API", "this rule holds from 3.4"},
		{"3.3", `Unsupported value: "Manged"`, ""},
		{"3.3", `admission webhook "datasciencecluster-v2-validator.opendatahub.io" denied the request: Only one`, ""},
	} {
		r := must(release.Named(test.release))
		got := ruleHistory(r, accepting(r, api.DataScienceCluster, kueue, test.refusal))
		NewWithT(t).Expect(got).To(Equal(test.want), "%+v", test)
	}
	r := must(release.Named("3.3"))
	const unlabelled = `admission webhook "kubeflow-kueuelabels-validator.opendatahub.io" denied the request`
	NewWithT(t).Expect(ruleHistory(r, accepting(r, api.Notebook.Kind, nil, unlabelled))).To(HaveSuffix("changes in 3.4"))
	NewWithT(t).Expect(history(must(release.Named("2.25")), servesVersion(api.DataScienceCluster))).To(Equal("exists from 3.3"))
}

func TestAWorkloadsNewerVersionsAndFieldsSayWhenTheyCame(t *testing.T) {
	g := NewWithT(t)
	r := must(release.Named("3.3"))
	model := api.LLMInferenceService.Kind.GroupKind()
	g.Expect(history(r, servesVersion(model.WithVersion("v1alpha2")))).To(Equal("exists from 3.4"))
	g.Expect(history(r, servesVersion(model.WithVersion("v9")))).To(BeEmpty())
	g.Expect(history(r, keepsField(model, fieldpath.Path{"spec", "tracing"}))).To(Equal("exists from 3.5"))
}

func TestTheFlavourFollowsTheNamespaces(t *testing.T) {
	for namespace, want := range map[string]api.Flavour{"team": api.ODH, api.RHOAI.ApplicationsNamespace: api.RHOAI} {
		input := inputOf("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: " + namespace + "}}")
		NewWithT(t).Expect(must(Choose(input, "", Options{})).Flavour).To(Equal(want.Name))
	}
}

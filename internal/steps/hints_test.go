package steps

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/release"
)

const busyPlatform = `{spec: {components: {ray: {managementState: Managed}, aipipelines: {}}}, status: {phase: Not Ready, conditions: [
	{type: Ready, status: "False", reason: Slow}, {type: RayReady, status: "True"}, {type: TrainerReady, status: "False", reason: Broken},
	{type: DashboardReady, status: "True"}, {type: KserveReady, status: "False", reason: Removed, severity: Info}]}}`

func TestAMisspeltNameGetsAHint(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.put(api.DataScienceCluster, "", "default-dsc", busyPlatform)
		s.put(api.ConfigMap, s.Namespace, "settings", "{}")
		hints := map[string]string{
			`the DataScienceCluster has condition "Redy" True`:       `There is no condition "Redy": did you mean "Ready"?`,
			`the DataScienceCluster has condition "Trainer" True`:    `There is no condition "Trainer": did you mean "TrainerReady"?`,
			`field "status.phse" of the DataScienceCluster equals a`: `There is no field "phse": did you mean "phase"?`,
			`"rya" is Managed`:                                  `There is no component "rya": did you mean "ray"?`,
			`"pipelines" is Managed`:                            `There is no component "pipelines": did you mean "aipipelines"?`,
			`"jupyter" is Managed`:                              `There is no component "jupyter": choose from aipipelines, ray.`,
			`the ConfigMap "setings" exists`:                    `There is no ConfigMap "setings": did you mean "settings"?`,
			`the DataScienceCluster has condition "Ready" True`: "",
			`the ConfigMap "other" exists`:                      "",
		}
		for step, want := range hints {
			s.Expect(s.Hint(s.ctx, s.run(step))).To(Equal(want), step)
		}
	})
}

func TestTheSchemaKnowsFieldsThatTheObjectLacks(t *testing.T) {
	g := NewWithT(t)
	schema := *release.Baseline().Schema(api.DataScienceCluster)
	misspelt := fieldpath.Path{"spec", "components", "kserve", "managmentState"}
	g.Expect(hintAtPath(misspelt, nil, schema)).To(ContainSubstring(`did you mean "managementState"?`))
	g.Expect(hintAtPath(fieldpath.Path{"status", "conditions", "0", "reason"}, nil, schema)).To(BeEmpty())
}

func TestAFailureShowsTheConditionsThatBearOnIt(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.put(api.DataScienceCluster, "", "default-dsc", busyPlatform)
		const more = "(%d more are about other things)"
		shown := map[string][]string{
			`the DataScienceCluster has condition "Ready" True`: {"Ready=False Slow", "TrainerReady=False Broken", fmt.Sprintf(more, 3)},
			`"ray" is Removed`: {"RayReady=True", fmt.Sprintf(more, 4)},
			`field "metadata.name" of the DataScienceCluster equals other`: nil,
		}
		for step, want := range shown {
			s.Expect(s.Evidence(s.ctx, s.run(step)).Conditions).To(Equal(want), step)
		}
	})
}

func TestARetryIsShownOnceInTheLog(t *testing.T) {
	log := "10:01 started\n10:02 failed id=3fa-b1\n10:03 failed id=c2d-ee"
	NewWithT(t).Expect(withoutRepeats(log)).To(Equal("10:01 started\n10:03 failed id=c2d-ee"))
}

func TestAFileIsAppliedFromTheFeaturesFolder(t *testing.T) {
	folder := t.TempDir()
	const text = "\ufeffapiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: a, namespace: team, uid: old}\r\ndata: {b: $(c)}\r\n"
	NewWithT(t).Expect(os.WriteFile(filepath.Join(folder, "a.yaml"), []byte(text), 0o600)).To(Succeed())
	inScenario(t, func(s scenario) {
		s.put(api.Kind("v1", "ServiceAccount"), "team", "default", "{}")
		call, err := Match(`I apply the file "a.yaml"`, nil)
		s.Expect(err).To(Succeed())
		s.Expect(call.In(filepath.Join(folder, "other"))).Error().To(MatchError(ContainSubstring("other/a.yaml")))
		call, err = call.In(folder)
		s.Expect(err).To(Succeed())
		s.Expect(s.Run(s.ctx, call)).To(Succeed())
		s.Expect(s.Read(s.ctx, api.Object(api.Namespace, "", "team")).Err).To(Succeed())
		s.passes(`the ConfigMap "a" in "team" has {data: {b: $$(c)}}`)
	})
}

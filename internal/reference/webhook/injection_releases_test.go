package webhook

import (
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

func TestEachReleaseInjectsInItsOwnWay(t *testing.T) {
	const (
		lone    = "{containers: [{name: nb}], nodeSelector: {zone: a}}"
		unnamed = "{containers: [{name: a}, {name: b}]}"
	)
	cases := []struct{ release, profile, pod, want, warning string }{
		{"3.3", "small", lone, "{nodeSelector: {zone: null, pool: small}}", ""},
		{"3.3", "gpu", lone, "{nodeSelector: null, containers: [{resources: {limits: {cpu: '16', nvidia.com/gpu: '4'}}}]}", ""},
		{"3.4", "gpu", lone, "{nodeSelector: {zone: a}, containers: [{resources: {limits: {cpu: '16', nvidia.com/gpu: '1'}}}]}", ""},
		{"3.5", "gpu", lone, "{containers: [{resources: {limits: {cpu: '8', nvidia.com/gpu: '1'}}}]}", ""},
		{"3.4.0-ea.1", "small", unnamed, "{nodeSelector: {pool: small}}", ""},
		{"3.4", "small", unnamed, "{nodeSelector: null}", "name 'nb'. To use this hardware profile, rename your container to 'nb'."},
		{"3.5", "small", unnamed, "{nodeSelector: null}", "name 'nb'. All hardware profile settings"},
	}
	for _, test := range cases {
		notebook := notebookWith(test.profile, test.pod)
		response := admit(t, clusterWithProfiles(t).Playing(test.release), injectionPath, nil, notebook)
		expectFields(t, notebook, "spec: {template: {spec: "+test.want+"}}")
		warnings := strings.Join(response.Warnings, "\n")
		if !strings.Contains(warnings, test.warning) || test.warning == "" && warnings != "" {
			t.Errorf("%+v: the warnings are %q", test, warnings)
		}
	}
}

func TestTheModelControllerForbidsAMissingProfile(t *testing.T) {
	model := enginetest.Object(api.InferenceService.Kind, "ns", "model", "spec: {predictor: {}}")
	model.SetAnnotations(map[string]string{api.ProfileAnnotation: "gone"})
	response := admit(t, clusterWithProfiles(t).Playing("3.5"), "/mutate-model", nil, model)
	if response.Result.Code != 403 || response.Result.Message != `hardware profile "gone" not found in namespace "ns"` {
		t.Errorf("got %s", api.JSON(response))
	}
}

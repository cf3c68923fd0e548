package check

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/manifest"
)

func TestTheManifestsChooseTheReleaseOfKMM(t *testing.T) {
	const (
		head         = "---\nmetadata: {name: a}\napiVersion: kmm.sigs.x-k8s.io/v1beta1\n"
		ocp          = head + "kind: PreflightValidationOCP\n"
		module       = head + "kind: Module\n"
		loader       = "selector: {}, moduleLoader: {container: {modprobe: {}, kernelMappings: [{literal: a}]}}"
		plain        = head + "kind: PreflightValidation\nspec: {kernelVersion: 6.1.0}\n"
		subscription = "---\nmetadata: {name: a}\napiVersion: operators.coreos.com/v1alpha1\nkind: Subscription\n" +
			"spec: {name: kernel-module-management, "
	)
	cases := []struct{ manifests, flag, want string }{
		{manifests: subscription + "channel: stable}", want: ""},
		{manifests: plain, want: "2.1"},
		{manifests: plain, flag: "2.6", want: "2.6"},
		{manifests: ocp + "spec: {releaseImage: a}", want: "2.1"},
		{manifests: ocp + "spec: {kernelVersion: 6.1.0}", want: "2.6"},
		{manifests: ocp + "spec: {dtkImage: a, kernelVersoin: 6.1.0}", want: "2.6"},
		{manifests: module + "spec: {" + loader + ", devicePlugin: {container: {image: a}}}", want: "2.1"},
		{manifests: module + "spec: {" + loader + ", devicePlugin: {initContainer: {image: a}}}", want: "2.6"},
		{manifests: module + "spec: {" + loader + ", tolerations: [{operator: Exists}]}", want: "2.6"},
		{manifests: module + "spec: {selector: {}}", want: "2.6"},
		{manifests: plain + subscription + "channel: stable}", want: "2.6"},
		{manifests: plain + subscription + "channel: release-1.0}", want: "2.1"},
		{manifests: plain + subscription + "startingCSV: kernel-module-management.v2.2.0}", want: "2.6"},
		{manifests: plain + subscription + "startingCSV: kernel-module-management.v2.2.0, installPlanApproval: Manual}", want: "2.1"},
	}
	for _, test := range cases {
		input := Input{Objects: must(manifest.Objects("test.yaml", []byte(test.manifests)))}
		NewWithT(t).Expect(must(ChooseKMM(input, test.flag)).Name).To(Equal(test.want), test.manifests)
	}
}

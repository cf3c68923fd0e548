package advisory

import (
	"slices"

	"github.com/blang/semver/v4"

	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/reports"
)

func codeFlare(s *subject) {
	path := component("codeflare")
	const text = "codeflare is Managed, and 3.x has no CodeFlare. What it leaves on the cluster keeps Ray from being set up"
	finding := s.report(reports.Error, TopicRemoved, path, text)
	finding.Fix = "Before the upgrade, remove spec.components.codeflare. Ray does not need it."
	finding.Before = removing(path)
}

func modelMesh(s *subject) {
	path := component("modelmeshserving")
	finding := s.report(reports.Error, TopicRemoved, path, "modelmeshserving is Managed, and 3.x has no ModelMesh")
	finding.Fix = "Before the upgrade, move its models to KServe, and remove spec.components.modelmeshserving."
	finding.Before = removing(path)
}

func (s *subject) usesServerless() bool {
	state := s.state("kserve", "serving")
	return s.state("kserve") == common.Managed && (state == common.Managed || state == common.Unmanaged)
}

func serverless(s *subject) {
	if !s.usesServerless() {
		return
	}
	path := component("kserve", "serving")
	state := string(s.state("kserve", "serving"))
	if s.value(path.Child(stateField)) == nil {
		state += " by default"
	}
	finding := s.report(reports.Error, TopicRemoved, path, "kserve.serving is %s, and 3.x has no Serverless", state)
	finding.Fix = "Before the upgrade, move its models to RawDeployment, and set serving to Removed. Afterwards, remove the field."
	// Taking the field out at once would leave it Managed, which is its default.
	finding.Before = setting(path.Child(stateField), string(common.Removed))
	finding.After = removing(path)
	mode := component("kserve", "defaultDeploymentMode")
	if s.text(mode) == "Serverless" {
		finding.Before = append(finding.Before, setting(mode, rawDeployment)...)
	}
}

func managedKueue(s *subject) {
	path := component("kueue", stateField)
	finding := s.report(reports.Error, TopicRemoved, path, "kueue is Managed, and 3.x does not install Kueue itself")
	finding.Fix = "Before the upgrade, install the Red Hat build of Kueue, and set kueue to Unmanaged."
	finding.Before = setting(path, string(common.Unmanaged))
}

func kueueOperator(s *subject) {
	path := component("kueue", stateField)
	subscribed := s.subscribesTo("kueue-operator")
	switch {
	case s.state("kueue") == common.Managed && subscribed:
		finding := s.report(reports.Error, topicPrerequisite, path, "kueue is Managed while the Kueue operator is installed too")
		finding.Fix = "Set kueue to Unmanaged, so that only one Kueue runs."
	case s.state("kueue") == common.Unmanaged && !subscribed:
		const text = "kueue is Unmanaged, and the input has no Subscription to kueue-operator"
		finding := s.report(reports.Warning, topicPrerequisite, path, text)
		finding.Fix = "Install the Red Hat build of Kueue before the upgrade, or waive this if the cluster has it."
	}
}

func pipelinesRenamed(s *subject) {
	const text = "datasciencepipelines is called aipipelines in v2, which kubectl then shows. Scripts that read the old name must follow"
	s.report(reports.Note, topicRenamed, component("datasciencepipelines"), text)
}

func trainingOperator(s *subject) {
	finding := s.report(reports.Warning, topicDeprecated, component("trainingoperator"), "trainingoperator still runs, but is deprecated")
	finding.Fix = "Plan a move to the component trainer."
}

func serviceMesh(s *subject) {
	path := fieldpath.Path{"spec", "serviceMesh"}
	state := common.ManagementState(s.text(path.Child(stateField)))
	if state != common.Managed && state != common.Unmanaged {
		return
	}
	finding := s.report(reports.Error, TopicRemoved, path, "serviceMesh is %s, and 3.x neither uses nor removes a service mesh", state)
	finding.Fix = "Before the upgrade, set serviceMesh to Removed. Afterwards, remove the field."
	finding.Before = setting(path.Child(stateField), string(common.Removed))
	finding.After = removing(path)
}

func certManager(s *subject) {
	if s.subscribesTo("cert-manager", "openshift-cert-manager-operator") {
		return
	}
	finding := s.report(reports.Warning, topicPrerequisite, nil, "3.x needs cert-manager, and the input has no Subscription to it")
	finding.Fix = "Install openshift-cert-manager-operator before the upgrade, or waive this if the cluster has it."
}

const clusterVersionKind = "ClusterVersion.config.openshift.io"

var oldestOpenShift = semver.MustParse("4.19.9")

// versionPaths are where a ClusterVersion gives the version: in a dump, and then in a manifest.
var versionPaths = []fieldpath.Path{
	{"status", "desired", "version"},
	{"status", "history", "0", "version"},
	{"spec", "desiredUpdate", "version"},
}

func openShiftVersion(clusterVersion map[string]any) (version semver.Version, path fieldpath.Path) {
	for _, path := range versionPaths {
		text, _ := path.In(clusterVersion).(string)
		version, err := semver.ParseTolerant(text)
		if err == nil {
			return version, path
		}
	}
	return semver.Version{}, nil
}

func unknownOpenShift(s *subject) {
	for _, clusterVersion := range s.byKind[clusterVersionKind] {
		_, path := openShiftVersion(clusterVersion.Object)
		if path != nil {
			return
		}
	}
	const format = "3.x needs OpenShift %s or later, and the input does not show the cluster's version"
	finding := s.report(reports.Warning, topicPrerequisite, nil, format, oldestOpenShift)
	finding.Fix = "Add the output of oc get clusterversion -o yaml to the input, or waive this."
}

func oldOpenShift(s *subject) {
	version, path := openShiftVersion(s.Unstructured.Object)
	if path != nil && version.LT(oldestOpenShift) {
		finding := s.report(reports.Error, TopicBlocked, path, "the cluster has OpenShift %s, and 3.x needs %s", version, oldestOpenShift)
		finding.Fix = "Upgrade OpenShift first."
	}
}

func serviceMeshOperator(s *subject) {
	path := fieldpath.Path{"spec", "name"}
	channel := s.text(fieldpath.Path{"spec", "channel"})
	if s.text(path) != "servicemeshoperator" || !slices.Contains([]string{"", "stable", "v2.x"}, channel) {
		return
	}
	const text = "3.x does not use Service Mesh 2, and its gateway needs the Service Mesh 3 that OpenShift installs"
	finding := s.report(reports.Warning, topicPrerequisite, path, text)
	finding.Fix = "Uninstall it before the upgrade, unless something else on the cluster uses it."
}

package check

import (
	"regexp"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
)

const (
	topicMissing      = "missing"
	topicNotReady     = "not ready"
	topicRefused      = "refused"
	topicUnknownField = "unknown field"
)

// usualFixes say what to do about an error or a warning, unless there is something more exact to say.
var usualFixes = map[string]string{
	topicRefused:      "Change the manifest so that it keeps the rule in the message.",
	topicUnknownField: "Correct or remove the field. kubectl refuses it; Argo CD by default drops it, and then stays out of sync.",
	"unknown kind":    "Correct the kind or the apiVersion.",
	"unknown version": "Use an apiVersion that this release serves.",
	lost:              "Remove the setting. The cluster does not keep it, so Argo CD stays out of sync.",
	"server warning":  "Do as the message says, or waive this until you can.",
	"ignored":         "Change the setting that the operator cannot read.",
	"invalid pod":     "Correct the pod's spec, or the counts in its profile.",
	topicMissing:      "Add it to the repository, or waive this if something else creates it.",
	topicNotReady:     "Add what it needs to the repository, or name an operator that the cluster already has with --operators.",
}

// A knownRefusal is one whose field or fix the server's answer does not give.
type knownRefusal struct {
	message *regexp.Regexp
	// at is nil if the answer names the field.
	at  fieldpath.Path
	fix string
}

// knownRefusals are tried in order.
var knownRefusals = []knownRefusal{
	{
		message: regexp.MustCompile(`Managed is no longer supported|kueue.managementState: Unsupported value: "Managed"`),
		at:      fieldpath.Path{"spec", "components", "kueue", "managementState"},
		fix:     "Set spec.components.kueue.managementState to Unmanaged, and install the Kueue operator; or set it to Removed.",
	},
	{
		message: regexp.MustCompile(`is not supported, please use infrastructure`),
		at:      kindPath,
		fix:     "Replace it with a HardwareProfile of " + api.HardwareProfile.GroupVersion().String() + ".",
	},
	{
		message: kueueLabelDenial,
		at:      queuePath,
		fix:     "Give it the label " + api.QueueLabel + ", with the name of a LocalQueue.",
	},
	{
		message: regexp.MustCompile(`connections annotation|connection secret\(s\)`),
		at:      connectionsPath,
		fix:     "Write each connection as namespace/name, with the Notebook's own namespace.",
	},
	{
		message: regexp.MustCompile(`(?i)hardware ?profile.* not found`),
		at:      profilePath,
		fix:     "Add the profile, or correct its name, or give its namespace in " + api.ProfileNamespaceAnnotation + ".",
	},
	{
		message: regexp.MustCompile(`data key|connection type|annotation on the Secret`),
		at:      connectionsPath,
		fix:     "Give the connection's Secret the type annotation and the keys that the message asks for.",
	},
	{message: regexp.MustCompile(`using v1 API`), at: apiVersionPath, fix: "Write it as v2: odhsim check --to-version v2 prints that."},
	{message: regexp.MustCompile(`(?i)only one instance`), at: kindPath, fix: "Keep one for each cluster."},
	{message: regexp.MustCompile(`(?i)immutable`), fix: "Keep the old value, or delete the object and create it again."},
	{message: regexp.MustCompile(`Unsupported value`), fix: "Use one of the supported values."},
	{message: regexp.MustCompile(`Required value`), fix: "Add the required field."},
	{message: regexp.MustCompile(`must be of type`), fix: "Write the value as that type. In YAML, quotes make a number or true a string."},
}

var kueueLabelDenial = regexp.MustCompile(`Kueue label validation failed`)

func recognise(message string) knownRefusal {
	for _, known := range knownRefusals {
		if known.message.MatchString(message) {
			return known
		}
	}
	return knownRefusal{fix: usualFixes[topicRefused]}
}

package advisory

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/reports"
)

// In 3.x a workbench is reached below a path of the gateway. Jupyter copes with that, and the other two need a newer nginx set-up.
var (
	jupyterStreams = []string{
		"s2i-minimal-notebook", "s2i-generic-data-science-notebook", "minimal-gpu", "pytorch", "tensorflow", "odh-trustyai-notebook",
		"jupyter-pytorch-llmcompressor", "jupyter-rocm-minimal", "jupyter-rocm-pytorch", "jupyter-rocm-tensorflow",
	}
	codeServerStream = "code-server-notebook"
	rStudioStreams   = []string{"rstudio-rhel9", "cuda-rstudio-rhel9"}

	firstGoodTag   = semver.MustParse("2025.2.0")
	firstGoodBuild = semver.MustParse("2.25.0")
)

// inStream matches an image in the cluster's own registry, or the dashboard's record of the user's choice.
var inStream = regexp.MustCompile(`^(?:image-registry\.[^/]+/[^/]+/)?([\w-]+):([\w.-]+)$`)

func workbenchImages(s *subject) {
	list := fieldpath.Path{"spec", "template", "spec", "containers"}
	containers, _ := s.value(list).([]any)
	for i := range containers {
		container := list.Child(strconv.Itoa(i))
		if s.text(container.Child("name")) == "oauth-proxy" {
			continue
		}
		image := container.Child("image")
		reference := strings.TrimSpace(s.text(image))
		stream, tag := s.streamOf(reference)
		// The notebook controller may have put a digest in place of the user's choice, or be yet to fill it in.
		if stream == "" && i == 0 && (reference == "" || strings.Contains(reference, "@")) {
			stream, tag = s.streamOf(s.text(annotation("notebooks.opendatahub.io/last-image-selection")))
		}
		s.judgeImage(image, stream, tag)
	}
}

// streamOf returns the ImageStream and the tag of an image, or nothing if the input does not tell.
func (s *subject) streamOf(reference string) (stream, tag string) {
	parts := inStream.FindStringSubmatch(reference)
	if parts != nil {
		return parts[1], parts[2]
	}
	_, digest, hasDigest := strings.Cut(reference, "@")
	if !hasDigest {
		return "", ""
	}
	for _, imageStream := range s.byKind["ImageStream.image.openshift.io"] {
		tags, _ := fieldpath.Path{"status", "tags"}.In(imageStream.Object).([]any)
		for _, history := range tags {
			name, _ := fieldpath.Path{"tag"}.In(history).(string)
			// One image may have several tags, and the newest decides.
			if api.Contains(history, map[string]any{"items": []any{map[string]any{"image": digest}}}) && name > tag {
				stream = imageStream.GetName()
				tag = name
			}
		}
	}
	return stream, tag
}

func (s *subject) judgeImage(path fieldpath.Path, stream, tag string) {
	version, unreadable := semver.ParseTolerant(tag)
	firstGood := firstGoodTag
	if slices.Contains(rStudioStreams, stream) {
		version, unreadable = semver.ParseTolerant(s.buildOf(stream + ":" + tag))
		firstGood = firstGoodBuild
	}
	switch {
	case slices.Contains(jupyterStreams, stream):
	case stream != codeServerStream && !slices.Contains(rStudioStreams, stream), unreadable != nil:
		const text = "the input does not show whether this image works behind 3.x's gateway"
		finding := s.report(reports.Warning, topicConfiguration, path, text)
		finding.Fix = "Make sure that it serves its pages below the path in $NB_PREFIX. An RStudio image must have been built on 2.25."
	case version.LT(firstGood):
		finding := s.report(reports.Error, TopicStopsWorking, path, "%s:%s is too old to work behind 3.x's gateway", stream, tag)
		finding.Fix = "Before the upgrade, move the workbench to the tag 2025.2, or build the RStudio image again."
	}
}

var buildReference = regexp.MustCompile(`OPENSHIFT_BUILD_REFERENCE=rhoai-(\d+\.\d+)`)

// buildOf returns the release from whose branch an image was built on the cluster, or "".
func (s *subject) buildOf(streamTag string) string {
	built := s.named("ImageStreamTag.image.openshift.io", s.ApplicationsNamespace, streamTag)
	if built == nil {
		return ""
	}
	parts := buildReference.FindStringSubmatch(api.JSON(built.Object["image"]))
	if parts == nil {
		return ""
	}
	return parts[1]
}

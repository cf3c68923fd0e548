package check

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
)

var componentsPath = fieldpath.Path{"spec", "components"}

// convert rewrites an entry in the version of --to-version, if its kind has that. The server then judges the result,
// so a manifest is printed whatever the verdict is.
func (c *checker) convert(ctx context.Context, e *entry) error {
	if c.ToVersion == "" || !isAmong(kindOf(e.source), api.InScope) {
		return nil
	}
	kind := c.schemaOf(ctx, e)
	if kind == nil || kind.Version(c.ToVersion) == nil {
		e.note("not converted", nil, "its kind has no version %s", c.ToVersion)
		return nil
	}
	wanted := kind.Version(c.ToVersion)
	e.sent.SetGroupVersionKind(wanted.GVK)
	renames := c.renameComponents(e, wanted)
	c.dropWhatHasNoPlace(ctx, e, wanted)
	text, err := e.source.Source.Rewrite(e.sent.Object, renames)
	if err != nil {
		return fmt.Errorf("writing it as %s: %w", c.ToVersion, err)
	}
	c.report.Converted = append(c.report.Converted, text)
	return nil
}

// renameComponents gives each component the key that a version has for it, and returns the new keys by the old.
func (c *checker) renameComponents(e *entry, wanted *schemas.Version) map[string]string {
	renames := map[string]string{}
	components, _ := componentsPath.In(e.sent.Object).(schemas.Fields)
	for _, key := range schemas.Keys(components) {
		renamed := otherName(c.choice.Release, key)
		_, taken := components[renamed]
		if taken || wanted.Root.At(componentsPath.Child(renamed)) == nil {
			continue
		}
		components[renamed] = components[key]
		delete(components, key)
		renames[key] = renamed
	}
	return renames
}

// dropWhatHasNoPlace takes out the fields that a version lacks. A stanza that is switched off loses nothing by that.
func (c *checker) dropWhatHasNoPlace(ctx context.Context, e *entry, wanted *schemas.Version) {
	_, unknown := wanted.Prune(e.sent.Object)
	for _, field := range unknown {
		path, err := fieldpath.Parse(field)
		if err != nil {
			continue
		}
		value := path.In(e.sent.Object)
		message := c.withAdvice(ctx, e, path, fmt.Sprintf("%s has no place in %s, and is left out", path, c.ToVersion))
		if blank(value) || (fieldpath.Path{"managementState"}).In(value) == string(common.Removed) {
			e.note("left out", path, "%s", message)
		} else {
			e.fail(lost, path, "%s", message)
			e.suggest("%s", FixForDropped(path))
		}
		removeField(e.sent, path)
	}
}

// successors say what takes the place of a setting that a later release has dropped.
var successors = map[string]string{
	"spec.components.codeflare":                    "Remove it. Ray needs only spec.components.ray.managementState: Managed.",
	"spec.components.modelmeshserving":             "Remove it, and serve its models with spec.components.kserve.managementState: Managed.",
	"spec.components.kserve.serving":               "Remove it, and give each model serving.kserve.io/deploymentMode: RawDeployment.",
	"spec.components.kserve.defaultDeploymentMode": "Remove it. RawDeployment is the only mode.",
	"spec.serviceMesh":                             "Remove it. The platform no longer uses a service mesh.",
}

// FixForDropped says what to do about a setting that a release no longer has.
func FixForDropped(path fieldpath.Path) string {
	return cmp.Or(successors[path.String()], "Do without it, and remove it from the manifest.")
}

func removeField(obj *unstructured.Unstructured, path fieldpath.Path) {
	parent, _ := path[:len(path)-1].In(obj.Object).(schemas.Fields)
	delete(parent, path[len(path)-1])
}

package check

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
)

// judge gives one object its verdict.
func (c *checker) judge(ctx context.Context, e *entry) error {
	meant, misspelt := c.misspelt[spellingOf(e.source)]
	if misspelt {
		e.failMisspelt(meant)
		return nil
	}
	if isPlain(e.source) {
		e.Verdict = "placed"
		c.noteRepeat(e)
		c.awaitPlace(e)
		return nil
	}
	e.local = c.localSchemaOf(ctx, e)
	err := c.convert(ctx, e)
	if err != nil {
		return err
	}
	c.warnOfAbsentKind(e)
	c.checkComponent(e)
	c.checkDeploymentMode(e)
	var before *unstructured.Unstructured
	if e.local == nil {
		err = c.prepareFor(ctx, e)
		if err != nil || e.Verdict == reports.TopicNotChecked {
			return err
		}
		before = c.readStored(ctx, e.sent)
	}
	c.noteRepeat(e)
	response := c.submit(ctx, e)
	if c.dropUnknownFields(ctx, e, response.Err) {
		response = c.submit(ctx, e)
	}
	switch classify(response.Err) {
	case admitted:
		e.Verdict = cmp.Or(e.Verdict, "admitted")
		return c.follow(ctx, e, response, before)
	case refused:
		c.explainRefusal(ctx, e, response.Err)
	case undecided:
		e.skip("%v", response.Err)
	case unanswered:
		return response.Err
	}
	return nil
}

// prepareFor supplies what the cluster needs to judge an entry, or skips the entry if that cannot be had.
func (c *checker) prepareFor(ctx context.Context, e *entry) error {
	err := c.supplyPlatformFor(ctx, e.source)
	if err != nil {
		return err
	}
	err = c.supplyNamespace(ctx, e.sent)
	if err != nil || !isWorkload(e.source) {
		return err
	}
	if c.awaitsProfile(ctx, e.sent) {
		e.skip("its profile is not on the cluster yet, and a dry run stores nothing")
		return nil
	}
	if c.needsOperatorsProfile(e) {
		const format = "it is tried without its profile, which would come from a controller of release %s that is not modelled"
		e.note(reports.TopicNotChecked, profilePath, format, c.Release.Name)
		dropProfile(e.sent)
	}
	if !c.dryRunsOnly {
		selectImage(e.sent)
	}
	err = c.supplyProfile(ctx, e)
	if err != nil || c.lacksConnections(e) {
		return err
	}
	return c.supplyConnections(ctx, e)
}

// submit stores only what later objects depend on. A workload's pods would take up the fleet.
func (c *checker) submit(ctx context.Context, e *entry) testbed.Response {
	if e.local != nil {
		return c.admitLocally(ctx, e)
	}
	return c.apply(ctx, e.sent, !isAmong(kindOf(e.source), api.InScope) && !c.keeps(e.source))
}

var leadingField = regexp.MustCompile(`^spec(\.\w+)+`)

// follow says what becomes of an object that is admitted. before is the stored object that it has updated, or nil.
func (c *checker) follow(ctx context.Context, e *entry, response testbed.Response, before *unstructured.Unstructured) error {
	for _, warning := range response.Warnings {
		// A warning about a field starts with its path.
		path, _ := fieldpath.Parse(leadingField.FindString(warning))
		e.warn("server warning", path, "%s", warning)
	}
	c.checkReferences(e, response.Object)
	if isWorkload(e.source) {
		return c.followWorkload(ctx, e, response.Object)
	}
	if hasPods(e.source) {
		c.awaitPlace(e)
	}
	c.checkOwner(ctx, e)
	version := c.versionOf(ctx, e)
	if version != nil && len(version.Nodes) == 0 {
		e.skip("it is admitted, but by a schema that admits anything")
		return nil
	}
	if kindOf(e.source).Group == api.ComponentGroup.Group && !c.dryRunsOnly {
		e.note(reports.TopicNotChecked, specPath, "only the fields that the DataScienceCluster has too are checked")
	}
	c.compare(ctx, e, response.Object)
	c.compareStored(ctx, e, before)
	if c.dryRunsOnly {
		return nil
	}
	switch {
	case kindOf(e.source) == profileKind:
		return c.tryProfile(ctx, e)
	case isPlatform(e.source):
		return c.followPlatform(ctx, e)
	}
	return nil
}

// noteRepeat tells an object apart from an earlier one of the same name.
func (c *checker) noteRepeat(e *entry) {
	earlier := c.byKey[keyOf(e.sent)]
	c.byKey[keyOf(e.sent)] = e
	if earlier == nil || e.sent.GetName() == "" {
		return
	}
	e.note("repeated", nil, "it is also defined at %s:%d, and this one is applied over that", earlier.File, earlier.Line)
	e.Name += fmt.Sprintf(" (%s:%d)", e.File, e.Line)
}

package steps

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/fieldpath"
)

var expectationSteps = []Step{
	{
		Phrase: "{object}[ (timing:still|already)] has[ (part:spec|status)] {fields:yaml}",
		Meaning: "The object holds these fields, and perhaps others; null means absent. An expectation is met eventually, " +
			`or with "still" until the target has settled, or with "already" at once`,
		Example: `the DSCInitialization has status {phase: Ready}`,
		run:     expectFields,
	},
	{
		Phrase: "{object}[ (timing:still|already)] has condition {type:text} (status:True|False|Unknown)" +
			"[ with reason {reason:text}][ saying {message:text}]",
		Meaning: "The object has the condition, for its current generation, and its message holds the text",
		Example: `the DataScienceCluster has condition "RayReady" False with reason "Removed"`,
		run:     expectCondition,
	},
	{
		Phrase:  "{object}[ (timing:still|already)] exists",
		Meaning: "There is such an object",
		Example: `the Ray exists`,
		run:     expectExists,
	},
	{
		Phrase:  "{object} is[ (timing:still|already)] absent",
		Meaning: "There is no such object",
		Example: `the Pod labelled "app.opendatahub.io/ray" in "$(applications)" is absent`,
		run:     expectAbsent,
	},
	{
		Phrase: "field {path:text} of {object}[ (timing:still|already)] (relation:equals|differs from|includes|matches) {wanted:value}",
		Meaning: "Compares one field: exactly; by an item of a list or a part of a text; or with a regular expression. " +
			"In a path, brackets pick a list's item by index, type or name, or hold a key that has dots. null means absent",
		Example: `field "status.conditions[RayReady].severity" of the DataScienceCluster equals Info`,
		run:     compareField,
	},
	{
		Phrase:  "the {key:text} values of field {path:text} of {object} are {wanted:yaml}",
		Meaning: "Compares one field of each item of a list, in order",
		Example: `the "type" values of field "status.conditions" of the Ray are [Ready, ProvisioningSucceeded, DeploymentsAvailable]`,
		run:     expectItemValues,
	},
	{
		Phrase:  "exactly {count:number} of {object}[ (timing:still|already)] (exist|exists|have|has)[ {fields:yaml}]",
		Meaning: "Counts the objects, or those that hold these fields",
		Example: `exactly 8 of the Pod have {status: {phase: Running}}`,
		run:     expectCount,
	},
	{
		Phrase:  "{object} gets a (type:Normal|Warning) event {reason:text}[ saying {message:text}]",
		Meaning: "An event with this reason is about the object",
		Example: `the Trainer gets a Warning event "ProvisioningError"`,
		run:     expectEvent,
	},
	{
		Phrase:  "I remember field {path:text} of {object} as {variable:text}",
		Meaning: "Sets a variable, once the field exists",
		Example: `I remember field "metadata.uid" of the Ray as "first"`,
		run:     rememberField,
	},
}

func expectFields(ctx context.Context, w *World, a args) error {
	want, err := a.mapping("fields")
	if err != nil {
		return err
	}
	if a.given("part") {
		want = fields{a.choice("part"): want}
	}
	return w.expectObject(ctx, a, a.timing(), hasFields(want))
}

func expectCondition(ctx context.Context, w *World, a args) error {
	want := fields{"type": a.text("type"), "status": a.choice("status")}
	if a.given("reason") {
		want["reason"] = a.text("reason")
	}
	return w.expectObject(ctx, a, a.timing(), hasCondition(want, a.text("message")))
}

func expectExists(ctx context.Context, w *World, a args) error {
	return w.expectObject(ctx, a, a.timing(), func(*unstructured.Unstructured) error { return nil })
}

func expectAbsent(ctx context.Context, w *World, a args) error {
	query, err := w.query(a)
	if err != nil {
		return err
	}
	if err := checkPossibleName(query); err != nil {
		return err
	}
	return w.expect(ctx, a.timing(), query, await.Gone)
}

func compareField(ctx context.Context, w *World, a args) error {
	want, err := a.value("wanted")
	if err != nil {
		return err
	}
	relation := a.choice("relation")
	isRight, err := comparison(relation, want)
	if err != nil {
		return err
	}
	path, err := fieldpath.Parse(a.text("path"))
	if err != nil {
		return err
	}
	shownAsWanted := want
	if relation != "equals" {
		shownAsWanted = fields{"something that " + relation: want}
	}
	return w.expectObject(ctx, a, a.timing(), func(obj *unstructured.Unstructured) error {
		got := path.In(obj.Object)
		if isRight(got) {
			return nil
		}
		fact := defects.Fact{Field: a.text("path"), Value: asText(got)}
		return &mismatch{what: path.String(), want: shownAsWanted, got: got, seen: []defects.Fact{fact}}
	})
}

func expectItemValues(ctx context.Context, w *World, a args) error {
	path, err := fieldpath.Parse(a.text("path"))
	if err != nil {
		return err
	}
	want, err := a.value("wanted")
	if err != nil {
		return err
	}
	key := fieldpath.Path{a.text("key")}
	return w.expectObject(ctx, a, eventually, func(obj *unstructured.Unstructured) error {
		items, _ := path.In(obj.Object).([]any)
		got := []any{}
		for _, item := range items {
			got = append(got, key.In(item))
		}
		if reflect.DeepEqual(got, want) {
			return nil
		}
		fact := defects.Fact{Field: a.text("path"), Value: asText(got)}
		return &mismatch{what: path.String(), want: want, got: got, seen: []defects.Fact{fact}}
	})
}

func expectCount(ctx context.Context, w *World, a args) error {
	query, err := w.query(a)
	if err != nil {
		return err
	}
	wantFields, err := a.mapping("fields")
	if err != nil {
		return err
	}
	if err := checkPossibleName(query); err != nil {
		return err
	}
	wantCount := a.number("count")
	return w.expect(ctx, a.timing(), query, func(objects []unstructured.Unstructured) error {
		names := []string{}
		for _, obj := range objects {
			if api.Contains(obj.Object, wantFields) {
				names = append(names, obj.GetName())
			}
		}
		if len(names) != wantCount {
			return &mismatch{what: "their number", want: fields{"count": wantCount}, got: fields{"count": len(names), "names": names}}
		}
		return nil
	})
}

func expectEvent(ctx context.Context, w *World, a args) error {
	eventType := a.choice("type")
	reason := a.text("reason")
	message := a.text("message")
	return w.forEachObject(ctx, a, mustSucceed, func(query await.Query) error {
		want := fields{"type": eventType, "reason": reason, "involvedObject": fields{"uid": string(w.lastObject.GetUID())}}
		isWanted := func(event unstructured.Unstructured) bool {
			return api.Contains(event.Object, want) && strings.Contains(api.Text(&event, "message"), message)
		}
		allEvents := await.Query{Kind: api.Kind("v1", "Event"), Namespace: query.Namespace}
		return w.Await(ctx, allEvents, func(events []unstructured.Unstructured) error {
			if slices.ContainsFunc(events, isWanted) {
				return nil
			}
			return fmt.Errorf("none is a %s %q about %s that says %q", eventType, reason, query, message)
		})
	})
}

func rememberField(ctx context.Context, w *World, a args) error {
	path, err := fieldpath.Parse(a.text("path"))
	if err != nil {
		return err
	}
	return w.expectObject(ctx, a, eventually, func(obj *unstructured.Unstructured) error {
		value := path.In(obj.Object)
		if value == nil {
			return fmt.Errorf("it has no %s", path)
		}
		w.variables[a.text("variable")] = asText(value)
		return nil
	})
}

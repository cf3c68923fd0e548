package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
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
		Phrase: "{object}[ (still|already)] has[ (spec|status)] {yaml}",
		Meaning: "The object holds these fields, and perhaps others; null means absent. An expectation is met eventually, " +
			`or with "still" until the target has settled, or with "already" at once`,
		Example: `the DSCInitialization has status {phase: Ready}`,
		run: func(ctx context.Context, w *World, a args) error {
			want, err := a.mapping(3)
			if a.given(2) {
				want = fields{a.word(2): want}
			}
			if err != nil {
				return err
			}
			return w.expectOf(ctx, a, 0, a.word(1), has(want))
		},
	},
	{
		Phrase:  "{object}[ (still|already)] has condition {text} (True|False|Unknown)[ with reason {text}][ saying {text}]",
		Meaning: "The object has the condition, for its current generation, and its message holds the text",
		Example: `the DataScienceCluster has condition "RayReady" False with reason "Removed"`,
		run: func(ctx context.Context, w *World, a args) error {
			want := fields{"type": a.text(2), "status": a.word(3)}
			if a.given(4) {
				want["reason"] = a.text(4)
			}
			return w.expectOf(ctx, a, 0, a.word(1), hasCondition(want, a.text(5)))
		},
	},
	{
		Phrase:  "{object}[ (still|already)] exists",
		Meaning: "There is such an object",
		Example: `the Ray exists`,
		run: func(ctx context.Context, w *World, a args) error {
			return w.expectOf(ctx, a, 0, a.word(1), func(*unstructured.Unstructured) error { return nil })
		},
	},
	{
		Phrase:  "{object} is[ (still|already)] absent",
		Meaning: "There is no such object",
		Example: `the Pod labelled "app.opendatahub.io/ray" in "$(applications)" is absent`,
		run: func(ctx context.Context, w *World, a args) error {
			query, err := w.query(a, 0)
			if err != nil {
				return err
			}
			if err := checkPossibleName(query); err != nil {
				return err
			}
			return w.expect(ctx, a.word(1), query, await.Gone)
		},
	},
	{
		Phrase: "field {text} of {object}[ (still|already)] (equals|differs from|includes|matches) {value}",
		Meaning: "Compares one field: exactly; by an item of a list or a part of a text; or with a regular expression. " +
			"In a path, brackets pick a list's item by index, type or name, or hold a key that has dots. null means absent",
		Example: `field "status.conditions[RayReady].severity" of the DataScienceCluster equals Info`,
		run:     compareField,
	},
	{
		Phrase:  "the {text} values of field {text} of {object} are {yaml}",
		Meaning: "Compares one field of each item of a list, in order",
		Example: `the "type" values of field "status.conditions" of the Ray are [Ready, ProvisioningSucceeded, DeploymentsAvailable]`,
		run: func(ctx context.Context, w *World, a args) error {
			return w.expectField(ctx, a, 1, 2, "", 3, func(got, want any) (any, bool) {
				items, _ := got.([]any)
				values := []any{}
				for _, item := range items {
					values = append(values, fieldpath.Path{a.text(0)}.In(item))
				}
				return values, reflect.DeepEqual(values, want)
			})
		},
	},
	{
		Phrase:  "exactly {number} of {object}[ (still|already)] (exist|exists|have|has)[ {yaml}]",
		Meaning: "Counts the objects, or those that hold these fields",
		Example: `exactly 8 of the Pod have {status: {phase: Running}}`,
		run:     count,
	},
	{
		Phrase:  "{object} gets a (Normal|Warning) event {text}[ saying {text}]",
		Meaning: "An event with this reason is about the object",
		Example: `the Trainer gets a Warning event "ProvisioningError"`,
		run:     getsEvent,
	},
	{
		Phrase:  "I remember field {text} of {object} as {text}",
		Meaning: "Sets a variable, once the field exists",
		Example: `I remember field "metadata.uid" of the Ray as "first"`,
		run: func(ctx context.Context, w *World, a args) error {
			path, err := fieldpath.Parse(a.text(0))
			if err != nil {
				return err
			}
			return w.expectOf(ctx, a, 1, "", func(obj *unstructured.Unstructured) error {
				if path.In(obj.Object) == nil {
					return fmt.Errorf("it has no %s", path)
				}
				w.variables[a.text(2)] = asText(path.In(obj.Object))
				return nil
			})
		},
	},
}

func asText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return api.JSON(value)
}

func has(want fields) func(*unstructured.Unstructured) error {
	return func(obj *unstructured.Unstructured) error {
		if !api.Contains(obj.Object, want) {
			return &mismatch{what: "it", want: want, got: project(obj.Object, want), seen: differences(nil, obj.Object, want)}
		}
		return nil
	}
}

func hasCondition(want fields, saying string) func(*unstructured.Unstructured) error {
	return func(obj *unstructured.Unstructured) error {
		got, _ := fieldpath.Path{"status", "conditions", want["type"].(string)}.In(obj.Object).(fields)
		message, _ := got["message"].(string)
		seen := fields{"type": got["type"], "status": got["status"], "reason": cmp.Or(got["reason"], any("")), "message": message}
		if !api.Contains(seen, want) || !strings.Contains(message, saying) {
			expected := maps.Clone(seen)
			if maps.Copy(expected, want); !strings.Contains(message, saying) {
				expected["message"] = "... " + saying + " ..."
			}
			fact := defects.Fact{
				Field: fmt.Sprintf("status.conditions[%s]", want["type"]),
				Value: fmt.Sprint(asText(got["status"]), " ", seen["reason"], " ", message),
			}
			return &mismatch{what: fmt.Sprint("condition ", want["type"]), want: expected, got: seen, seen: []defects.Fact{fact}}
		}
		return api.Current(obj, want["type"].(string))
	}
}

// expectField checks a field with compare, which returns what to show of it and whether that is right.
func (w *World) expectField(ctx context.Context, a args, pathAt, objectAt int, when string, valueAt int, compare func(got, want any) (any, bool)) error {
	path, pathErr := fieldpath.Parse(a.text(pathAt))
	want, valueErr := a.value(valueAt)
	if err := cmp.Or(pathErr, valueErr); err != nil {
		return err
	}
	return w.expectOf(ctx, a, objectAt, when, func(obj *unstructured.Unstructured) error {
		if shown, ok := compare(path.In(obj.Object), want); !ok {
			fact := defects.Fact{Field: a.text(pathAt), Value: asText(shown)}
			return &mismatch{what: path.String(), want: want, got: shown, seen: []defects.Fact{fact}}
		}
		return nil
	})
}

func equal(got, want any) bool {
	text, isText := want.(string)
	_, gotText := got.(string)
	// A remembered value is text, whatever it was.
	return reflect.DeepEqual(got, want) || isText && got != nil && !gotText && asText(got) == text
}

func compareField(ctx context.Context, w *World, a args) error {
	relation := a.word(3)
	want, _ := a.value(4)
	pattern, err := regexp.Compile(asText(want))
	if relation == "matches" && err != nil {
		return err
	}
	err = w.expectField(ctx, a, 0, 1, a.word(2), 4, func(got, want any) (any, bool) {
		items, isList := got.([]any)
		switch {
		case relation == "equals":
			return got, equal(got, want)
		case relation == "differs from":
			return got, got != nil && !equal(got, want)
		case relation == "matches":
			return got, got != nil && pattern.MatchString(asText(got))
		case isList:
			return got, slices.ContainsFunc(items, func(item any) bool { return api.Contains(item, want) })
		}
		return got, got != nil && strings.Contains(asText(got), asText(want))
	})
	if m := new(mismatch); errors.As(err, &m) && relation != "equals" {
		m.want = fields{"something that " + relation: m.want}
	}
	return err
}

func count(ctx context.Context, w *World, a args) error {
	query, queryErr := w.query(a, 1)
	want, err := a.mapping(4)
	if err = cmp.Or(queryErr, err, checkPossibleName(query)); err != nil {
		return err
	}
	return w.expect(ctx, a.word(2), query, func(objects []unstructured.Unstructured) error {
		names := []string{}
		for _, obj := range objects {
			if api.Contains(obj.Object, want) {
				names = append(names, obj.GetName())
			}
		}
		if len(names) != a.number() {
			return &mismatch{what: "their number", want: fields{"count": a.number()}, got: fields{"count": len(names), "names": names}}
		}
		return nil
	})
}

func getsEvent(ctx context.Context, w *World, a args) error {
	return w.onEach(ctx, a, 0, insist, func(query await.Query) error {
		want := fields{"type": a.word(1), "reason": a.text(2), "involvedObject": fields{"uid": string(w.subject.GetUID())}}
		return w.Await(ctx, await.Query{Kind: api.Kind("v1", "Event"), Namespace: query.Namespace}, func(events []unstructured.Unstructured) error {
			if slices.ContainsFunc(events, func(event unstructured.Unstructured) bool {
				return api.Contains(event.Object, want) && strings.Contains(api.Text(&event, "message"), a.text(3))
			}) {
				return nil
			}
			return fmt.Errorf("none is a %s %q about %s that says %q", a.word(1), a.text(2), query, a.text(3))
		})
	})
}

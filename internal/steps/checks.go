package steps

import (
	"cmp"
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

// An objectCheck says what is wrong with an object, or returns nil.
type objectCheck func(*unstructured.Unstructured) error

// each accepts one or more objects that all pass check.
func each(check objectCheck) await.Check {
	return func(objects []unstructured.Unstructured) error {
		for i := range objects {
			if err := check(&objects[i]); err != nil {
				return err
			}
		}
		return await.Exists(objects)
	}
}

// hasFields accepts an object that holds these fields, and perhaps others.
func hasFields(want fields) objectCheck {
	return func(obj *unstructured.Unstructured) error {
		if api.Contains(obj.Object, want) {
			return nil
		}
		return &mismatch{what: "it", want: want, got: onlyWanted(obj.Object, want), seen: differences(nil, obj.Object, want)}
	}
}

// hasCondition accepts an object with a current condition that holds the wanted fields, and whose message holds a text.
func hasCondition(want fields, messagePart string) objectCheck {
	conditionType := want["type"].(string)
	return func(obj *unstructured.Unstructured) error {
		condition, _ := fieldpath.Path{"status", "conditions", conditionType}.In(obj.Object).(fields)
		message, _ := condition["message"].(string)
		reason := cmp.Or(condition["reason"], any(""))
		got := fields{"type": condition["type"], "status": condition["status"], "reason": reason, "message": message}
		rightMessage := strings.Contains(message, messagePart)
		if api.Contains(got, want) && rightMessage {
			return api.Current(obj, conditionType)
		}
		// What the step does not speak of is shown as it is, so that the diff marks only what is wrong.
		expected := maps.Clone(got)
		maps.Copy(expected, want)
		if !rightMessage {
			expected["message"] = textHolding(messagePart)
		}
		fact := defects.Fact{
			Field: "status.conditions[" + conditionType + "]",
			Value: fmt.Sprint(asText(condition["status"]), " ", reason, " ", message),
		}
		return &mismatch{what: "condition " + conditionType, want: expected, got: got, seen: []defects.Fact{fact}}
	}
}

// textHolding stands in a diff for any text that holds part.
func textHolding(part string) string { return "... " + part + " ..." }

// comparison returns the test of a field's value for a relation. Only "equals" can accept a field that is absent.
func comparison(relation string, want any) (func(got any) bool, error) {
	switch relation {
	case "equals":
		return func(got any) bool { return equal(got, want) }, nil
	case "differs from":
		return func(got any) bool { return got != nil && !equal(got, want) }, nil
	case "includes":
		return func(got any) bool { return got != nil && includes(got, want) }, nil
	}
	pattern, err := regexp.Compile(asText(want))
	if err != nil {
		return nil, err
	}
	return func(got any) bool { return got != nil && pattern.MatchString(asText(got)) }, nil
}

func equal(got, want any) bool {
	// A remembered value is text, whatever it was before, so a wanted text is compared with the field as text.
	wantedText, isText := want.(string)
	if isText && got != nil {
		return asText(got) == wantedText
	}
	return reflect.DeepEqual(got, want)
}

// includes looks for an item in a list, and for a part of the text in anything else.
func includes(got, want any) bool {
	if items, isList := got.([]any); isList {
		return slices.ContainsFunc(items, func(item any) bool { return api.Contains(item, want) })
	}
	return strings.Contains(asText(got), asText(want))
}

// asText returns a text as it is, and any other value as JSON.
func asText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return api.JSON(value)
}

package schemas

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
)

// ruledWidgets has a status, a list with a rule on its items, and a field that cannot change.
var ruledWidgets = strings.NewReplacer(
	"storage: true", "storage: true\n    subresources: {status: {}}",
	"spec: {type: object, properties: {size: {type: integer, default: 1, maximum: 9}}}",
	`status: {type: object, properties: {count: {type: integer, minimum: 0}}}
          spec:
            type: object
            properties:
              id: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: id is fixed}]}
              parts: {type: array, items: {type: integer, x-kubernetes-validations: [{rule: self > 0}]}}`,
).Replace(plainWidgets)

func TestSetChangesOnlyACopy(t *testing.T) {
	const original = `{"a":{"list":[1,2]}}`
	for _, row := range []struct {
		path  fieldpath.Path
		value any
		want  string
	}{
		{fieldpath.Path{"a", "list", "0"}, 7, `{"a":{"list":[7,2]}}`},
		{fieldpath.Path{"a", "list", "0"}, nil, `{"a":{"list":[2]}}`},
		{fieldpath.Path{"a", "list", "2"}, 7, original},
		{fieldpath.Path{"a", "list"}, nil, `{"a":{}}`},
		{fieldpath.Path{"b", "c"}, 7, `{"a":{"list":[1,2]},"b":{"c":7}}`},
	} {
		body := Fields{"a": Fields{"list": []any{1, 2}}}
		got := api.JSON(Set(body, row.path, row.value))
		if got != row.want || api.JSON(body) != original {
			t.Errorf("%s = %v: got %s, and the argument is %v", row.path, row.value, got, body)
		}
	}
}

func TestPlacesAreWhatTheSchemaKnowsParentsFirst(t *testing.T) {
	g := NewWithT(t)
	kind := kindOf(t, ruledWidgets)
	var got []string
	for _, place := range kind.Version("v1").Places(Fields{"spec": Fields{"parts": []any{1}, "id": "a", "unknown": 1}}) {
		got = append(got, fmt.Sprint(place.Path, " ", place.Leaf()))
	}
	g.Expect(got).To(Equal([]string{"spec false", "spec.id true", "spec.parts false", "spec.parts[0] true"}))
	g.Expect(kind.HasField("spec.parts[*]")).To(BeTrue())
	g.Expect(kind.HasField("spec.unknown.deeper")).To(BeFalse())
}

func TestARefusalIsTracedToItsRule(t *testing.T) {
	g := NewWithT(t)
	version := kindOf(t, ruledWidgets).Stored
	old := Fields{"spec": Fields{"id": "a"}}
	for _, row := range []struct {
		spec       Fields
		rule       string
		transition bool
	}{
		{Fields{"id": "b"}, "id is fixed", true},
		{Fields{"parts": []any{int64(1), int64(0)}}, "self > 0", false},
	} {
		problems := version.Admit(t.Context(), Fields{"spec": row.spec}, old, false).Errors
		g.Expect(problems).To(HaveLen(1))
		rule, broken := version.RuleOf(problems[0].Field, problems[0].Detail)
		g.Expect(rule.Text()).To(Equal(row.rule))
		g.Expect(rule.Transition()).To(Equal(row.transition))
		g.Expect(broken).To(BeFalse())
	}
	_, broken := version.RuleOf("spec.id", "no such key: x evaluating rule: id is fixed")
	g.Expect(broken).To(BeTrue())
	rule, _ := version.RuleOf("spec.id", "must be a string")
	g.Expect(rule).To(BeNil())
}

func TestAStatusIsJudgedOnlyThroughItsSubresource(t *testing.T) {
	g := NewWithT(t)
	version := kindOf(t, ruledWidgets).Stored
	body := Fields{"spec": Fields{}, "status": Fields{"count": int64(-1)}}
	g.Expect(version.Admit(t.Context(), body, nil, false).Accepted()).To(BeTrue())
	g.Expect(version.Admit(t.Context(), body, Fields{"spec": Fields{}}, true).Accepted()).To(BeFalse())
}

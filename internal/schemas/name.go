package schemas

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/api"
)

// plainName is what an object is called if its kind does not care.
const plainName = "mutant"

// StringLiteral matches a text in a CEL rule. One of its two groups holds the content.
var StringLiteral = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)

// chooseName returns a name that the CRD admits. Many CRDs fix the name of their one object, and with any other
// name every mutation would be refused.
func chooseName(crd *apiextensionsv1.CustomResourceDefinition, version apiextensionsv1.CustomResourceDefinitionVersion) (string, error) {
	root := version.Schema.OpenAPIV3Schema
	// The server skips CEL rules while a required field is missing, so the names are tried on a schema that has nothing else.
	nameOnly := &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{}}
	if metadata, constrained := root.Properties["metadata"]; constrained {
		nameOnly.Properties["metadata"] = metadata
	}
	for _, rule := range root.XValidations {
		if strings.Contains(rule.Rule, "metadata.name") {
			nameOnly.XValidations = append(nameOnly.XValidations, rule)
		}
	}
	version.Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: nameOnly}
	version.Subresources = nil
	trial, err := compile(crd, version)
	if err != nil {
		return "", err
	}
	complaints := func(name string) int {
		trial.name = name
		return len(trial.Admit(context.Background(), Fields{}, nil, false).Errors)
	}
	candidates := candidateNames(nameOnly)
	if usual := api.UsualName(trial.GVK.GroupKind()); usual != "" {
		candidates = slices.Insert(candidates, 0, usual)
	}
	return slices.MinFunc(candidates, func(a, b string) int { return complaints(a) - complaints(b) }), nil
}

// candidateNames lists the names that a schema's rules, enum and pattern suggest, after the plain one.
func candidateNames(root *apiextensionsv1.JSONSchemaProps) []string {
	var hints []string
	for _, rule := range root.XValidations {
		for _, match := range StringLiteral.FindAllStringSubmatch(rule.Rule, -1) {
			hints = append(hints, match[1]+match[2], literalStart(match[1]+match[2]))
		}
	}
	name := root.Properties["metadata"].Properties["name"]
	for _, choice := range name.Enum {
		var text string
		if json.Unmarshal(choice.Raw, &text) == nil {
			hints = append(hints, text)
		}
	}
	hints = append(hints, literalStart(name.Pattern))
	names := []string{plainName}
	for _, hint := range hints {
		if hint != "" {
			names = append(names, hint, hint+plainName, plainName+hint)
		}
	}
	return names
}

// literalStart returns the text that every match of a regular expression begins with.
func literalStart(expression string) string {
	compiled, err := regexp.Compile(strings.TrimPrefix(expression, "^"))
	if err != nil {
		return ""
	}
	start, _ := compiled.LiteralPrefix()
	return start
}

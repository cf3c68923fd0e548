package suite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	tagexpressions "github.com/cucumber/tag-expressions/go/v6"
)

var (
	// godog writes "or" as a comma, which binds tighter than its &&.
	commaList      = regexp.MustCompile(`[^&|(),]+(,[^&|(),]+)+`)
	godogOperators = strings.NewReplacer(",", " or ", "||", " or ", "&&", " and ", "~", " not ", "!", " not ")
)

// Filter keeps the checks whose tags satisfy an expression, in Cucumber's notation or godog's. Keeping none is an error.
func Filter(all []Check, expression string) ([]Check, error) {
	if strings.TrimSpace(expression) == "" {
		return all, nil
	}
	parsed, err := tagexpressions.Parse(godogOperators.Replace(commaList.ReplaceAllString(expression, "($0)")))
	if err != nil {
		return nil, fmt.Errorf("the filter %q is not an expression such as \"@admission and not @provisional\"", expression)
	}
	var kept []Check
	for _, check := range all {
		// The expression may leave out a tag's @.
		tags := slices.Clone(check.Tags)
		for _, tag := range check.Tags {
			tags = append(tags, strings.TrimPrefix(tag, "@"))
		}
		if parsed.Evaluate(tags) {
			kept = append(kept, check)
		}
	}
	if len(kept) == 0 {
		return nil, fmt.Errorf("the filter %q matches no scenario", expression)
	}
	return kept, nil
}

package steps

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/reports"
)

// ErrUndefined is in the error for a text that is no step.
var ErrUndefined = errors.New("undefined step")

// A suggestion is the step that a text comes nearest to.
type suggestion struct {
	step Step
	// corrected is the text as that step would take it. It is empty if too much would have to be guessed.
	corrected string
	// addsQuotes is set if that has quotes which the text lacks.
	addsQuotes bool
}

func undefinedStep(text string) error {
	nearest := suggest(text)
	advice := ""
	switch {
	case nearest.addsQuotes:
		advice = "\n    double quotes are missing: " + nearest.corrected
	case nearest.corrected != "":
		advice = "\n    did you mean: " + nearest.corrected
	}
	advice += "\n    nearest step: " + nearest.step.shownPhrase() + "\n    for example:  " + nearest.step.Example
	return fmt.Errorf(`%w "%s"%s`, ErrUndefined, reports.Printable(text), reports.Printable(advice))
}

// rewordings turn what people often write into our words, where that takes more than one word for another.
var rewordings = []struct {
	pattern *regexp.Regexp
	ours    string
}{
	{regexp.MustCompile(`(?i)^(given|when|then|and|but) `), ""},
	{regexp.MustCompile(`^I wait (?:for|until) (the [A-Z].*?) (?:to be|is) `), `$1 is `},
	{regexp.MustCompile(` ((should|must|will|does|do) ?n[o']t exist|no longer exists?|is not (present|there|found))`), " is absent"},
	{regexp.MustCompile(` ((should|must|will) (eventually )?be|becomes|is eventually)\b`), " is"},
	{regexp.MustCompile(` (should|must|will) not be\b`), " is not"},
	{regexp.MustCompile(` (should|must|will) have\b`), " has"},
	{regexp.MustCompile(` (should|must|will) `), " "},
	{regexp.MustCompile(`^(the [A-Z].*) is [Rr]eady$`), `$1 has condition "Ready" True`},
	{regexp.MustCompile(`^(the [A-Z].*) is not [Rr]eady$`), `$1 has condition "Ready" False`},
	{regexp.MustCompile(`^(?:the )?condition (\S+) (?:of|on) (.*) is (\w+)$`), `$2 has condition $1 $3`},
	{regexp.MustCompile(` condition (\w+)=(\w+)`), ` condition $1 $2`},
	{regexp.MustCompile(`^the platform is [Rr]eady$`), `the DataScienceCluster has condition "Ready" True`},
	{regexp.MustCompile(`(?i)^(the (?:notebook|inferenceservice) \S+) (is running|runs|is pending)`), `the pod of $1 $2`},
	{regexp.MustCompile(`^I apply (\S+\.(?:ya?ml|json)\W?)$`), `I apply the file $1`},
	{regexp.MustCompile(`^a HardwareProfile `), `a hardware profile `},
	{regexp.MustCompile(`^I drain (.*)`), `$1 is drained`},
	{regexp.MustCompile(`^there (?:is|are) (\d+ \w+)$`), `exactly $1 exist`},
	{regexp.MustCompile(`^I (?:enable|switch on|turn on) (.*)`), `I set $1 to Managed`},
	{regexp.MustCompile(`^I (?:disable|switch off|turn off) (.*)`), `I set $1 to Removed`},
	{regexp.MustCompile(`^I (wait|sleep)( for)? (\d.*|(until )?the (target|operator).*)`), `the target settles`},
	{regexp.MustCompile(`^I restart the (target|operator)$`), `the target restarts`},
}

// suggest finds the step that takes the smallest changes to reach, from a text or from its rewording.
func suggest(text string) suggestion {
	reworded := text
	for _, rewording := range rewordings {
		reworded = rewording.pattern.ReplaceAllString(reworded, rewording.ours)
	}
	var nearest compiledStep
	best := alignment{cost: math.Inf(1)}
	for _, candidate := range slices.Compact([]string{text, reworded}) {
		tokens := tokenize(candidate)
		for _, step := range compiledSteps() {
			found := align(step.graph(), tokens)
			if found.cost < best.cost {
				best = found
				nearest = step
			}
		}
	}
	corrected := strings.NewReplacer(" ,", ",").Replace(strings.TrimSpace(best.text))
	if strings.HasSuffix(corrected, " :") {
		corrected = strings.TrimSuffix(corrected, " :") + ":"
	}
	if best.guessed || !nearest.pattern.MatchString(corrected) {
		return suggestion{step: nearest.Step}
	}
	return suggestion{step: nearest.Step, corrected: corrected, addsQuotes: best.addsQuotes}
}

package suite

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/steps"
)

// longestLine is a little under the 64 KiB at which Gherkin's parser panics.
const longestLine = 60 << 10

var errLongLine = fmt.Errorf("a line is longer than the limit of %d KiB", longestLine>>10)

func tooLong(line string) bool { return len(line) > longestLine }

var parserComplaint = regexp.MustCompile(`\((\d+):\d+\): (.*)`)

// Parse reads one feature, and checks that every step and tag in it means something. Its error lists all that do not.
func Parse(file string, data []byte) ([]Scenario, error) {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	lines := strings.Split(string(data), "\n")
	long := slices.IndexFunc(lines, tooLong)
	if long >= 0 {
		return nil, fmt.Errorf("%s:%d: %w", file, long+1, errLongLine)
	}
	newID := (&messages.Incrementing{}).NewId
	document, err := gherkin.ParseGherkinDocument(bytes.NewReader(data), newID)
	if err != nil {
		return nil, notGherkin(file, err)
	}
	if document.Feature == nil {
		return nil, fmt.Errorf("%s:1: there is no Feature in this file", file)
	}
	index := newIndex(document.Feature)
	lost := index.lostStep()
	if lost != "" {
		number := 1 + slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == lost })
		index.complain(number, errors.New("this step would be taken for a description, and not run: a keyword here or above is misspelt"))
	}
	var scenarios []Scenario
	hasRun := map[int]bool{}
	for _, pickle := range gherkin.Pickles(*document, file, newID) {
		scenario := index.scenario(pickle)
		scenario.Feature = cmp.Or(document.Feature.Name, file)
		scenarios = append(scenarios, scenario)
		hasRun[scenario.headingLine] = true
	}
	for _, source := range index.scenarios {
		if !hasRun[int(source.Location.Line)] {
			index.complain(int(source.Location.Line), errors.New("this outline has no examples, so it would check nothing"))
		}
	}
	if len(index.mistakes) > 0 {
		return nil, index.listMistakes(file)
	}
	return scenarios, nil
}

func notGherkin(file string, err error) error {
	parts := parserComplaint.FindStringSubmatch(err.Error())
	if parts == nil {
		return fmt.Errorf("%s: not valid Gherkin: %w", file, err)
	}
	return fmt.Errorf("%s:%s: not valid Gherkin: %s", file, parts[1], parts[2])
}

// setsUp reports whether a step is a Given. Gherkin gives no type to a *, or to an And that follows the background, so
// such a step is what the previous one was.
func setsUp(step *messages.PickleStep, previous bool) bool {
	return step.Type == messages.PickleStepType_CONTEXT || step.Type == messages.PickleStepType_UNKNOWN && previous
}

func tagsOf(pickle *messages.Pickle) []string {
	var tags []string
	for _, tag := range pickle.Tags {
		tags = append(tags, tag.Name)
	}
	return tags
}

// scenario returns one of Gherkin's pickles, which is a scenario with its background and its row's values filled in.
func (x *index) scenario(pickle *messages.Pickle) Scenario {
	source := x.scenarios[pickle.AstNodeIds[0]]
	s := Scenario{Name: pickle.Name, File: pickle.Uri, Tags: tagsOf(pickle), headingLine: int(source.Location.Line)}
	s.Line = s.headingLine
	var err error
	s.Traits, err = ParseTraits(s.Tags)
	x.complain(s.headingLine, err)
	if len(pickle.Steps) == 0 {
		x.complain(s.headingLine, errors.New("this scenario has no steps, so it would check nothing"))
	}
	s.ID = s.Traits.ID
	row, isRow := x.rows[pickle.AstNodeIds[len(pickle.AstNodeIds)-1]]
	if isRow {
		s.becomeRow(row, pickle.Name == source.Name)
	}
	setUp := true
	for _, pickled := range pickle.Steps {
		setUp = setsUp(pickled, setUp)
		written := x.steps[pickled.AstNodeIds[0]]
		line := int(written.Location.Line)
		// A step of a background or an outline comes up many times, and its mistake is worked out once.
		if x.mistakes[line] != nil {
			continue
		}
		step, err := newStep(pickled, pickle.Uri, setUp)
		x.complain(line, err)
		step.Keyword = strings.TrimSpace(written.Keyword)
		step.Line = line
		s.Steps = append(s.Steps, step)
	}
	return s
}

// becomeRow tells a row from the others of its outline. If the name has no placeholder, the row's values are added to it.
func (s *Scenario) becomeRow(r row, nameIsShared bool) {
	s.Line = int(r.Location.Line)
	if s.ID != "" {
		s.ID += fmt.Sprint(".", r.number)
	}
	if !nameIsShared {
		return
	}
	var values []string
	for _, cell := range r.Cells {
		values = append(values, cell.Value)
	}
	s.Name += " (" + strings.Join(values, ", ") + ")"
}

func newStep(pickled *messages.PickleStep, file string, setUp bool) (Step, error) {
	step := Step{Step: reports.Step{Text: pickled.Text, Outcome: reports.Skipped}, setUp: setUp}
	var docString *string
	if pickled.Argument != nil {
		if pickled.Argument.DocString == nil {
			return step, errors.New("no step takes a table: use YAML in a doc string")
		}
		step.DocString = pickled.Argument.DocString.Content
		docString = &pickled.Argument.DocString.Content
	}
	call, err := steps.Match(pickled.Text, docString)
	if err != nil {
		return step, err
	}
	step.call, err = call.In(filepath.Dir(file))
	return step, err
}

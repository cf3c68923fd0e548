package steps

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/reports"
)

const (
	eventsShown   = 10
	logLinesShown = 20
	logLinesRead  = 100
	fewConditions = 4
)

// A mismatch is an expectation that was not met.
type mismatch struct {
	what      string
	want, got any
	// seen says the same field by field, for comparing with the symptoms of defects.
	seen []defects.Fact
}

func (m *mismatch) Error() string { return m.what + " is not as expected" }

func (m *mismatch) diff() string {
	// Writing to a string cannot fail.
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A:        yamlLines(m.want),
		B:        yamlLines(m.got),
		FromFile: "expected",
		ToFile:   "last seen",
		Context:  6,
	})
	return diff
}

func yamlLines(value any) []string {
	text, _ := yaml.Marshal(value)
	return difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
}

// oneLine turns each run of white space into a single space.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// onlyWanted returns those fields of have that want also has, so that a diff shows nothing else.
func onlyWanted(have, want any) any {
	switch want := want.(type) {
	case fields:
		if have, ok := have.(fields); ok {
			kept := fields{}
			for key := range want {
				kept[key] = onlyWanted(have[key], want[key])
			}
			return kept
		}
	case []any:
		if have, ok := have.([]any); ok {
			kept := slices.Clone(have)
			for i := range min(len(have), len(want)) {
				kept[i] = onlyWanted(have[i], want[i])
			}
			return kept
		}
	}
	return have
}

// Evidence gathers what helps to understand a failure. Call it before Close.
func (w *World) Evidence(ctx context.Context, failure error) *reports.Evidence {
	evidence := &reports.Evidence{Timeline: w.timeline, Events: w.recentEvents(ctx), Log: withoutRepeats(w.Log.Tail(logLinesRead))}
	var wrongFields []string
	unmet, isUnmet := errors.AsType[*mismatch](failure)
	if isUnmet {
		evidence.Diff = unmet.diff()
		for _, fact := range unmet.seen {
			wrongFields = append(wrongFields, fact.Field)
		}
	}
	if w.lastObject == nil {
		return evidence
	}
	if w.lastObject.GetKind() == "Secret" && evidence.Diff != "" {
		evidence.Diff = "(not shown for a Secret)\n"
	}
	evidence.Conditions = describeConditions(api.StatusOf(w.lastObject).Conditions, wrongFields)
	return evidence
}

// describeConditions lists those that bear on some fields. An object that has only a few has none that are about anything else.
func describeConditions(all []common.Condition, wrongFields []string) []string {
	var lines []string
	for _, c := range all {
		if len(all) <= fewConditions || bearsOn(c, wrongFields) {
			lines = append(lines, oneLine(fmt.Sprintf("%s=%s %s %s", c.Type, c.Status, c.Reason, c.Message)))
		}
	}
	if len(lines) > 0 && len(lines) < len(all) {
		lines = append(lines, fmt.Sprintf("(%d more are about other things)", len(all)-len(lines)))
	}
	return lines
}

// bearsOn reports whether a field names a condition or its component, or the condition could explain a wrong status.
func bearsOn(c common.Condition, wrongFields []string) bool {
	// A condition with a severity is only for information, as that of a component which is switched off.
	isTrouble := c.Status != metav1.ConditionTrue && c.Severity == ""
	if len(wrongFields) == 0 {
		return isTrouble
	}
	isNamed := func(key string) bool { return strings.EqualFold(key, c.Type) || strings.EqualFold(key+"Ready", c.Type) }
	return slices.ContainsFunc(wrongFields, func(field string) bool {
		path, _ := fieldpath.Parse(field)
		return slices.ContainsFunc(path, isNamed) || isTrouble && strings.HasPrefix(field, "status")
	})
}

// varying matches the times, counts and IDs by which the repeats of a log's line differ.
var varying = regexp.MustCompile(`[0-9a-f-]*[0-9][0-9a-f-]*`)

// withoutRepeats keeps the last lines of a log, and only the last of those that are alike, so that a retry does not fill it.
func withoutRepeats(log string) string {
	var kept []string
	seen := map[string]bool{}
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		likeness := varying.ReplaceAllString(line, "")
		if !seen[likeness] && len(kept) < logLinesShown {
			kept = append(kept, line)
		}
		seen[likeness] = true
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n")
}

// isFromBefore reports whether an event comes of an earlier scenario. Events have their time in whole seconds, so one from
// the second in which this scenario began counts only if its object is still there.
func (w *World) isFromBefore(ctx context.Context, event corev1.Event) bool {
	if eventTime(event).After(w.started) {
		return false
	}
	if eventTime(event).Before(w.started.Truncate(time.Second)) {
		return true
	}
	about := event.InvolvedObject
	if about.UID == "" {
		return false
	}
	live := w.Read(ctx, api.Object(about.GroupVersionKind(), about.Namespace, about.Name))
	return live.Err != nil || live.Object.GetUID() != about.UID
}

func eventTime(event corev1.Event) time.Time {
	if event.LastTimestamp.IsZero() {
		return event.CreationTimestamp.Time
	}
	return event.LastTimestamp.Time
}

func (w *World) recentEvents(ctx context.Context) []string {
	var events corev1.EventList
	options := []client.ListOption{client.MatchingFields{"type": corev1.EventTypeWarning}}
	if w.simulator == nil {
		// Other namespaces of an existing cluster belong to other people.
		options = append(options, client.InNamespace(w.Namespace))
	}
	// The failure is reported with or without events.
	_ = w.Client.List(ctx, &events, options...)
	recent := slices.DeleteFunc(events.Items, func(e corev1.Event) bool { return w.isFromBefore(ctx, e) })
	slices.SortStableFunc(recent, func(a, b corev1.Event) int { return eventTime(a).Compare(eventTime(b)) })
	var lines []string
	for _, e := range recent {
		lines = append(lines, fmt.Sprintf("%s %s: %s: %s", e.InvolvedObject.Kind, e.InvolvedObject.Name, e.Reason, oneLine(e.Message)))
	}
	lines = slices.Compact(lines)
	return lines[max(0, len(lines)-eventsShown):]
}

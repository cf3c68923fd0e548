package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reports"
)

const (
	eventsShown   = 10
	logLinesShown = 20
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
	evidence := &reports.Evidence{Timeline: w.timeline, Events: w.recentEvents(ctx), Log: w.Log.Tail(logLinesShown)}
	if unmet, ok := errors.AsType[*mismatch](failure); ok {
		evidence.Diff = unmet.diff()
	}
	if w.lastObject == nil {
		return evidence
	}
	if w.lastObject.GetKind() == "Secret" && evidence.Diff != "" {
		evidence.Diff = "(not shown for a Secret)\n"
	}
	for _, c := range api.StatusOf(w.lastObject).Conditions {
		evidence.Conditions = append(evidence.Conditions, oneLine(fmt.Sprintf("%s=%s %s %s", c.Type, c.Status, c.Reason, c.Message)))
	}
	return evidence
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
	// Events have their time in whole seconds.
	start := w.started.Truncate(time.Second)
	recent := slices.DeleteFunc(events.Items, func(e corev1.Event) bool { return eventTime(e).Before(start) })
	slices.SortStableFunc(recent, func(a, b corev1.Event) int { return eventTime(a).Compare(eventTime(b)) })
	var lines []string
	for _, e := range recent {
		lines = append(lines, fmt.Sprintf("%s %s: %s: %s", e.InvolvedObject.Kind, e.InvolvedObject.Name, e.Reason, oneLine(e.Message)))
	}
	lines = slices.Compact(lines)
	return lines[max(0, len(lines)-eventsShown):]
}

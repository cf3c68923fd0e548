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
	lines := func(value any) []string {
		text, _ := yaml.Marshal(value)
		return difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
	}
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines(m.want), B: lines(m.got), FromFile: "expected", ToFile: "last seen", Context: 6})
	return diff
}

// project keeps of have only the fields that want speaks of, so that a diff shows nothing else.
func project(have, want any) any {
	switch want := want.(type) {
	case fields:
		if have, ok := have.(fields); ok {
			kept := fields{}
			for key := range want {
				kept[key] = project(have[key], want[key])
			}
			return kept
		}
	case []any:
		if have, ok := have.([]any); ok {
			kept := slices.Clone(have)
			for i := range min(len(have), len(want)) {
				kept[i] = project(have[i], want[i])
			}
			return kept
		}
	}
	return have
}

// Evidence gathers what helps to understand a failure. Call it before Close.
func (w *World) Evidence(ctx context.Context, failure error) *reports.Evidence {
	evidence := &reports.Evidence{Timeline: w.timeline, Events: w.recentEvents(ctx), Log: w.Log.Tail(logLinesShown)}
	if m := new(mismatch); errors.As(failure, &m) {
		evidence.Diff = m.diff()
	}
	if w.subject == nil {
		return evidence
	}
	if w.subject.GetKind() == "Secret" && evidence.Diff != "" {
		evidence.Diff = "(not shown for a Secret)\n"
	}
	for _, c := range api.StatusOf(w.subject).Conditions {
		evidence.Conditions = append(evidence.Conditions, strings.Join(strings.Fields(fmt.Sprintf("%s=%s %s %s", c.Type, c.Status, c.Reason, c.Message)), " "))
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
		// The rest of a shared cluster is none of our business.
		options = append(options, client.InNamespace(w.Namespace))
	}
	_ = w.Client.List(ctx, &events, options...)
	recent := slices.DeleteFunc(events.Items, func(e corev1.Event) bool { return eventTime(e).Before(w.started.Truncate(time.Second)) })
	slices.SortStableFunc(recent, func(a, b corev1.Event) int { return eventTime(a).Compare(eventTime(b)) })
	var lines []string
	for _, e := range recent {
		lines = append(lines, fmt.Sprintf("%s %s: %s: %s", e.InvolvedObject.Kind, e.InvolvedObject.Name, e.Reason, strings.Join(strings.Fields(e.Message), " ")))
	}
	lines = slices.Compact(lines)
	return lines[max(0, len(lines)-eventsShown):]
}

package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/odhsim/odhsim/internal/defects"
)

var (
	errNoRequest = errors.New("no request has been made")
	errAdmitted  = errors.New("it was admitted")
)

var responseSteps = []Step{
	{
		Phrase:  "it is admitted",
		Meaning: "The last request succeeded",
		Example: "it is admitted",
		run:     func(_ context.Context, w *World, _ args) error { return w.admitted() },
	},
	{
		Phrase:  "it is refused[ with code {number}][ saying {text}][ without saying {text}]",
		Meaning: "The last request was refused, and the server's message holds, or lacks, some text",
		Example: `it is refused with code 403 saying "Only one instance"`,
		run:     refused,
	},
	{
		Phrase:  "it warns {text}",
		Meaning: "One of the last response's warnings holds the text",
		Example: `it warns "is deprecated"`,
		run: func(_ context.Context, w *World, a args) error {
			if err := w.admitted(); err != nil || slices.ContainsFunc(w.response.Warnings, func(warning string) bool { return strings.Contains(warning, a.text(0)) }) {
				return err
			}
			return &mismatch{what: "the list of warnings", want: []string{a.text(0)}, got: w.response.Warnings}
		},
	},
	{
		Phrase:  "it gives no warning",
		Meaning: "The last response has no warnings",
		Example: "it gives no warning",
		run: func(_ context.Context, w *World, _ args) error {
			if err := w.admitted(); err != nil || len(w.response.Warnings) == 0 {
				return err
			}
			return &mismatch{what: "the list of warnings", want: []string{}, got: w.response.Warnings}
		},
	},
}

func (w *World) admitted() error {
	w.unjudged = false
	w.lookedAt = w.answeredAbout
	if w.response == nil {
		return errNoRequest
	} else if w.response.Err != nil {
		return fmt.Errorf("it was refused: %w", w.response.Err)
	}
	return nil
}

func refused(_ context.Context, w *World, a args) error {
	w.unjudged = false
	w.lookedAt = w.answeredAbout
	if w.response == nil {
		return errNoRequest
	}
	var refusal apierrors.APIStatus
	if !errors.As(w.response.Err, &refusal) {
		return errAdmitted
	}
	status, message := refusal.Status(), w.response.Err.Error()
	switch {
	case a.given(0) && int(status.Code) != a.number(), !strings.Contains(message, a.text(1)):
		want := fields{"code": status.Code, "message": "... " + a.text(1) + " ..."}
		if a.given(0) {
			want["code"] = a.number()
		}
		return &mismatch{what: "the refusal", want: want, got: fields{"code": status.Code, "message": message}, seen: []defects.Fact{{Value: message}}}
	case a.given(2) && strings.Contains(message, a.text(2)):
		return fmt.Errorf("the refusal says %q: %s", a.text(2), message)
	case !a.given(0) && strings.Contains(message, "failed calling webhook"):
		return fmt.Errorf("a webhook did not answer, which is no refusal: %s", message)
	}
	return nil
}

package steps

import (
	"context"
	"errors"
	"fmt"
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
		run:     func(_ context.Context, w *World, _ args) error { return w.checkAdmitted() },
	},
	{
		Phrase:  "it is refused[ with code {code:number}][ saying {wanted:text}][ without saying {unwanted:text}]",
		Meaning: "The last request was refused, and the server's message holds, or lacks, some text",
		Example: `it is refused with code 403 saying "Only one instance"`,
		run:     expectRefusal,
	},
	{
		Phrase:  "it warns {warning:text}",
		Meaning: "One of the last response's warnings holds the text",
		Example: `it warns "is deprecated"`,
		run:     expectWarning,
	},
	{
		Phrase:  "it gives no warning",
		Meaning: "The last response has no warnings",
		Example: "it gives no warning",
		run:     expectNoWarning,
	},
}

// judgeResponse notes that a step has looked at the response. It fails if there is none.
func (w *World) judgeResponse() error {
	w.unjudged = false
	w.judgedKind = w.responseKind
	if w.response == nil {
		return errNoRequest
	}
	return nil
}

func (w *World) checkAdmitted() error {
	if err := w.judgeResponse(); err != nil {
		return err
	}
	if w.response.Err != nil {
		return fmt.Errorf("it was refused: %w", w.response.Err)
	}
	return nil
}

func expectRefusal(_ context.Context, w *World, a args) error {
	if err := w.judgeResponse(); err != nil {
		return err
	}
	var refusal apierrors.APIStatus
	if !errors.As(w.response.Err, &refusal) {
		return errAdmitted
	}
	code := int(refusal.Status().Code)
	wantCode := code
	if a.given("code") {
		wantCode = a.number("code")
	}
	message := w.response.Err.Error()
	switch {
	case code != wantCode || !strings.Contains(message, a.text("wanted")):
		return &mismatch{
			what: "the refusal",
			want: fields{"code": wantCode, "message": textHolding(a.text("wanted"))},
			got:  fields{"code": code, "message": message},
			seen: []defects.Fact{{Value: message}},
		}
	case a.given("unwanted") && strings.Contains(message, a.text("unwanted")):
		return fmt.Errorf("the refusal says %q: %s", a.text("unwanted"), message)
	case !a.given("code") && strings.Contains(message, "failed calling webhook"):
		return fmt.Errorf("a webhook did not answer, which is no refusal: %s", message)
	}
	return nil
}

func expectWarning(_ context.Context, w *World, a args) error {
	if err := w.checkAdmitted(); err != nil {
		return err
	}
	want := a.text("warning")
	for _, warning := range w.response.Warnings {
		if strings.Contains(warning, want) {
			return nil
		}
	}
	return &mismatch{what: "the list of warnings", want: []string{want}, got: w.response.Warnings}
}

func expectNoWarning(_ context.Context, w *World, _ args) error {
	if err := w.checkAdmitted(); err != nil {
		return err
	}
	if len(w.response.Warnings) > 0 {
		return &mismatch{what: "the list of warnings", want: []string{}, got: w.response.Warnings}
	}
	return nil
}

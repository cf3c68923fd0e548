package steps

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/fieldpath"
)

// A recording is the values that one field has had.
type recording struct {
	stop context.CancelFunc
	// looked gets a signal when the watch has looked at the object, unless one is already waiting.
	looked chan struct{}

	mu     sync.Mutex
	values []any
}

// errKeepRecording is how the watch's check asks for the next change.
var errKeepRecording = errors.New("the recording goes on")

func recordField(ctx context.Context, w *World, a args) error {
	path, err := fieldpath.Parse(a.text("path"))
	if err != nil {
		return err
	}
	query, err := w.query(a)
	if err != nil {
		return err
	}
	w.stopRecording()
	// The watch outlives this step.
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	r := &recording{stop: stop, looked: make(chan struct{}, 1)}
	w.recording = r
	ended := make(chan error, 1)
	go func() {
		ended <- await.Until(watching, w.Client, query, func(objects []unstructured.Unstructured) error {
			for _, obj := range objects {
				r.add(path.In(obj.Object))
			}
			r.signal()
			return errKeepRecording
		})
	}()
	// The next step may change the field, so the watch must have begun by then.
	select {
	case <-r.looked:
		return nil
	case err := <-ended:
		return err
	}
}

func (w *World) stopRecording() {
	if w.recording != nil {
		w.recording.stop()
	}
}

func (r *recording) signal() {
	select {
	case r.looked <- struct{}{}:
	default:
	}
}

// add leaves out absence, and a repeat of the last value.
func (r *recording) add(value any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	repeated := len(r.values) > 0 && reflect.DeepEqual(r.values[len(r.values)-1], value)
	if value != nil && !repeated {
		r.values = append(r.values, value)
	}
}

// first returns up to n values.
func (r *recording) first(n int) []any {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]any{}, r.values[:min(n, len(r.values))]...)
}

// awaitFirst returns the first n values, or as many as there are when ctx ends.
func (r *recording) awaitFirst(ctx context.Context, n int) []any {
	for len(r.first(n)) < n && ctx.Err() == nil {
		select {
		case <-r.looked:
		case <-ctx.Done():
		}
	}
	return r.first(n)
}

func expectRecordedValues(ctx context.Context, w *World, a args) error {
	value, err := a.value("values")
	if err != nil {
		return err
	}
	want, _ := value.([]any)
	if len(want) == 0 || w.recording == nil {
		return errors.New("this step needs a list, and a field that is being recorded")
	}
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	got := w.recording.awaitFirst(ctx, len(want))
	if !reflect.DeepEqual(got, want) {
		return &mismatch{what: "the order of values", want: want, got: got}
	}
	return nil
}

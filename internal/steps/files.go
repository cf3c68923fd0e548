package steps

import (
	"context"
	"fmt"
	"path/filepath"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
)

const applyFilePhrase = "I[ (mode:try to|dry-run)] apply the file {path:text}"

// In returns the call as a step of a feature in this folder. A file that it names is read once now, so that a mistake in it
// shows before a cluster starts.
func (c Call) In(folder string) (Call, error) {
	c.folder = folder
	written := args{Call: c}
	if c.Phrase != applyFilePhrase || variable.MatchString(written.raw("path")) {
		return c, nil
	}
	_, err := written.manifestsInFile()
	if err != nil {
		return Call{}, err
	}
	return c, nil
}

// besideFeature returns the file that a path in a step means.
func (a args) besideFeature(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.folder, path)
}

func (a args) manifestsInFile() ([]manifest.Object, error) {
	path := a.besideFeature(a.text("path"))
	objects, err := manifest.Build(path)
	if err != nil {
		return nil, Mistake(err.Error())
	}
	if len(objects) == 0 {
		return nil, mistakef("%s holds no manifest", path)
	}
	return testbed.InOrder(objects), nil
}

func applyFile(ctx context.Context, w *World, a args) error {
	objects, err := a.manifestsInFile()
	if err != nil {
		return err
	}
	for _, source := range objects {
		obj := testbed.Portable(source.Unstructured)
		if a.mode() != dryRun {
			err = w.supplyNamespace(ctx, obj.GetNamespace())
		}
		if err == nil {
			err = w.applyManifest(ctx, a.mode(), obj)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", reports.Remark{File: source.Source.File, Line: source.Source.Line()}.Place(), err)
		}
		// The refusal is the answer that the next step is to judge.
		if w.response.Refused() {
			return nil
		}
	}
	return nil
}

// supplyNamespace creates a namespace for the length of the scenario, unless it is there.
func (w *World) supplyNamespace(ctx context.Context, name string) error {
	namespace := api.Object(api.Namespace, "", name)
	if name == "" || w.Read(ctx, namespace.DeepCopy()).Err == nil {
		return nil
	}
	err := w.Do(ctx, testbed.Request{Verb: testbed.Create, Object: namespace}).Err
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating namespace %q: %w", name, err)
	}
	return nil
}

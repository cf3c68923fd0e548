package repository

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// A build is one run of kustomize. As its file system, it sees each file first: it holds it to our limits, and takes
// out of each kustomization what cannot be built offline.
type build struct {
	filesys.FileSystem
	buildSettings
	tree *tree
	top  *kustomization
	// root is the canonical path of the top kustomization's folder.
	root string

	part   part
	origin origin
	// generated are files that exist only for kustomize, by their paths.
	generated map[string][]byte
	// asText and asYAML hold the canonical paths of the generators' files, and of all others that a kustomization names.
	asText, asYAML map[string]bool
	// ownSchema is set if a kustomization has replaced the OpenAPI schema, which kustomize would keep for later builds.
	ownSchema bool

	// withheld is why kustomize was not given a file.
	withheld error
	// suspects are faults in files that kustomize was given all the same, since they may be meant as text.
	suspects []*manifest.Error
}

type buildSettings struct {
	// edits are the kustomize settings of an Argo CD Application.
	edits map[string]any
	// unrestricted lets a kustomization name files outside its folder, though not outside the repository.
	unrestricted bool
	// sparing lets a patch find no object, since that may have been left out.
	sparing bool
}

func (t *tree) runBuild(top *kustomization, settings buildSettings) (*build, error) {
	b := &build{
		FileSystem:    filesys.MakeFsOnDisk(),
		buildSettings: settings,
		tree:          t,
		top:           top,
		root:          canonical(top.folder),
		part:          part{path: top.folder},
		origin:        origin{fragments: []fragment{}, searched: !t.isNamed(top.folder)},
		generated:     map[string][]byte{},
		asText:        map[string]bool{},
		asYAML:        map[string]bool{},
	}
	restrictions := types.LoadRestrictionsRootOnly
	if settings.unrestricted {
		restrictions = types.LoadRestrictionsNone
	}
	// kustomize writes to os.Stderr for each deprecated field, naming no file, which a large tree would repeat hundreds of times.
	stderr := os.Stderr
	os.Stderr = nil
	objects, err := manifest.Kustomize(b, b.root, restrictions)
	os.Stderr = stderr
	if b.ownSchema {
		openapi.ResetOpenAPI()
	}
	if err != nil {
		return b, b.explain(err)
	}
	for i := range objects {
		objects[i].Source = manifest.Document{File: top.file.path}
	}
	b.part.objects = objects
	return b, nil
}

// yamlComplaint matches kustomize's errors about a file's syntax.
var yamlComplaint = regexp.MustCompile(`YAML| yaml: |unable to parse`)

// explain prefers what we know of a file, since kustomize replaces an error in reading with its own guess.
func (b *build) explain(err error) error {
	if b.withheld != nil {
		return b.withheld
	}
	inOutput, _ := errors.AsType[*manifest.Error](err)
	aboutYAML := yamlComplaint.MatchString(err.Error())
	for _, suspect := range b.suspects {
		sameFault := inOutput != nil && inOutput.Message == suspect.Message
		sameFile := !suspect.Quantity && aboutYAML && strings.Contains(err.Error(), filepath.Base(suspect.File))
		if sameFault || sameFile {
			return suspect
		}
	}
	return &manifest.Error{File: b.top.file.path, Line: 1, Message: b.lastCause(err.Error())}
}

// wrapping matches what kustomize puts before the cause of an error, once for each folder on the way to it.
var wrapping = regexp.MustCompile(`(?s)^.*(recursed accumulation of path '[^']*'|must resolve to a file'): (accumulating \w+: )?`)

func (b *build) lastCause(message string) string {
	message = wrapping.ReplaceAllString(message, "")
	return "kustomize cannot build it: " + strings.ReplaceAll(message, b.tree.root+string(filepath.Separator), "")
}

// CleanedAbs is how kustomize finds out whether a file exists, and where.
func (b *build) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if b.generated[path] != nil {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	return b.FileSystem.CleanedAbs(path)
}

// ReadFile is how kustomize reads every file.
func (b *build) ReadFile(path string) ([]byte, error) {
	if b.generated[path] != nil {
		return b.generated[path], nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// kustomize tries each name as a file first.
	if info.IsDir() {
		return nil, fs.ErrInvalid
	}
	data, err := b.serve(path)
	if err != nil {
		b.withheld = cmp.Or(b.withheld, err)
		return nil, err
	}
	return data, nil
}

// serve returns what kustomize gets for a file, or an error if it must not have it.
func (b *build) serve(path string) ([]byte, error) {
	relative, _ := filepath.Rel(b.root, path)
	shown := filepath.Join(b.top.folder, relative)
	if b.unrestricted && !holds(b.tree.root, path) {
		return nil, &manifest.Error{File: b.top.file.path, Line: 1, Message: shown + " is outside the repository"}
	}
	f := b.tree.file(shown)
	key := canonical(path)
	b.tree.used[key] = true
	if b.asText[key] && !b.asYAML[key] && f.data != nil && !manifest.MayConfigurePlugin(f.data) {
		return f.data, nil
	}
	loss := f.firstLoss()
	if loss != nil {
		return b.serveBroken(f, loss)
	}
	for _, duplicate := range f.faults {
		b.part.problems = append(b.part.problems, problemFrom(duplicate, f.path, topicDuplicate, reports.Error))
	}
	if manifest.IsKustomization(path) {
		return b.serveKustomization(b.tree.kustomization(filepath.Dir(shown)), f)
	}
	b.addFragments(f.objects)
	err := manifest.ScreenFile(f.path, f.objects, f.others)
	if err != nil || len(f.faults) == 0 || len(f.others) > 0 {
		return f.data, err
	}
	// Written anew, the objects have no duplicate key for kustomize to stop at.
	return asStream(f.objects), nil
}

func (b *build) serveBroken(f *file, loss error) ([]byte, error) {
	fault, _ := errors.AsType[*manifest.Error](loss)
	mayBeText := fault != nil && f.data != nil && (!fault.Parsed || fault.Quantity)
	// A plugin's configuration must not get past the screen because of a fault beside it.
	if !mayBeText || manifest.IsKustomization(f.path) || manifest.MayConfigurePlugin(f.data) {
		return nil, loss
	}
	b.suspects = append(b.suspects, fault)
	return f.data, nil
}

func (b *build) addFragments(objects []manifest.Object) {
	for _, obj := range objects {
		b.origin.fragments = append(b.origin.fragments, fragment{Object: obj})
	}
}

// asStream writes objects as YAML documents.
func asStream(objects []manifest.Object) []byte {
	stream := []byte("\n")
	for _, obj := range objects {
		stream = fmt.Appendf(stream, "---\n%s\n", api.JSON(obj.Unstructured))
	}
	return stream
}

// serveKustomization returns a kustomization that needs neither the network nor a program.
func (b *build) serveKustomization(k *kustomization, f *file) ([]byte, error) {
	if k.file != f || k.fields == nil {
		return f.data, manifest.ScreenFile(f.path, f.objects, f.others)
	}
	for _, ref := range k.references {
		if slices.Contains(generatorKeys, ref.key) {
			b.asText[canonical(ref.path)] = true
		} else {
			b.asYAML[canonical(ref.path)] = true
		}
	}
	data := []byte(api.JSON(b.offline(k)))
	// The screen has the last word, so that nothing is fetched even if offline has missed something.
	objects, others, err := manifest.Split(f.path, data)
	if err != nil {
		return nil, err
	}
	return data, manifest.ScreenFile(f.path, objects, others)
}

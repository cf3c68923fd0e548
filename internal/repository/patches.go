package repository

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

// A patch is one entry of a kustomization's patches.
type patch struct {
	// target is nil if the patch names its object itself.
	target map[string]any
	*file
	// holder is the file that it is written in, which for an inline patch is the kustomization.
	holder *file
}

// lineSetting returns the line on which a JSON patch or an inline patch sets a field of an object, or 0. If a file of
// the overlay has the field too, only a JSON patch of that very field counts.
func (p patch) lineSetting(obj manifest.Object, path []string, inFile bool) int {
	kind := textAt(p.target, "kind")
	name := textAt(p.target, "name")
	if p.target == nil && len(p.objects) > 0 {
		kind = p.objects[0].GetKind()
		name = p.objects[0].GetName()
	}
	if len(path) == 0 || kind != obj.GetKind() || !strings.Contains(obj.GetName(), name) {
		return 0
	}
	pattern := regexp.QuoteMeta("/"+strings.Join(path, "/")) + `([^\w/]|$)`
	if !inFile {
		pattern += `|\b` + regexp.QuoteMeta(path[len(path)-1]) + `["']?(:|/|\s*$)`
	}
	setting := regexp.MustCompile("(?m)" + pattern)
	if !setting.Match(p.data) {
		return 0
	}
	found := setting.FindIndex(p.holder.data)
	if found == nil {
		return 0
	}
	return 1 + bytes.Count(p.holder.data[:found[0]], []byte("\n"))
}

// patchOf reads an entry that is a path, YAML, or a mapping with either.
func (b *build) patchOf(k *kustomization, entry any) patch {
	p := patch{target: fieldsAt(entry, "target")}
	text := textAt(entry) + textAt(entry, "path") + textAt(entry, "patch")
	if isInline(text) || textAt(entry, "patch") != "" {
		p.file = parseFile(k.file.path, []byte(text), nil)
		p.holder = k.file
	} else {
		p.file = b.tree.file(filepath.Join(k.folder, text))
		p.holder = p.file
	}
	return p
}

func (b *build) notePatches(k *kustomization, fields map[string]any) {
	for _, key := range []string{"patchesStrategicMerge", "patches", "patchesJson6902"} {
		for _, entry := range listAt(fields, key) {
			b.origin.patches = append(b.origin.patches, b.patchOf(k, entry))
		}
	}
}

// sparePatches gives each patch a target, since kustomize lets only such a patch match nothing.
func (b *build) sparePatches(k *kustomization, fields map[string]any) {
	spared := []any{}
	for _, entry := range slices.Concat(listAt(fields, "patchesStrategicMerge"), listAt(fields, "patches")) {
		p := b.patchOf(k, entry)
		if p.target != nil {
			spared = append(spared, entry)
			continue
		}
		if p.holder != k.file {
			b.addFragments(p.objects)
		}
		for _, obj := range p.objects {
			target := map[string]any{"kind": obj.GetKind(), "name": regexp.QuoteMeta(obj.GetName())}
			spared = append(spared, map[string]any{"target": target, "patch": api.JSON(obj.Unstructured)})
		}
	}
	delete(fields, "patchesStrategicMerge")
	fields["patches"] = spared
	// A generator cannot add to an object that was left out.
	for _, key := range generatorKeys {
		keepEntries(fields, key, func(_ int, generator any) bool { return textAt(generator, "behavior") == "" })
	}
}

// unmatchedPatches returns what the patches say of the platform's objects that the build lacks, merged into one object each.
func (b *build) unmatchedPatches() []manifest.Object {
	var merged []manifest.Object
	for _, p := range b.origin.patches {
		for _, obj := range p.objects {
			matches := func(built manifest.Object) bool { return kindOf(built) == kindOf(obj) }
			if !b.tree.judges(obj) || obj.Object["$patch"] != nil || slices.ContainsFunc(b.part.objects, matches) {
				continue
			}
			i := slices.IndexFunc(merged, func(earlier manifest.Object) bool { return slotOf(earlier) == slotOf(obj) })
			if i < 0 {
				merged = append(merged, manifest.Object{Unstructured: obj.DeepCopy(), Source: obj.Source})
				continue
			}
			merged[i].Object = loader.MergeMaps(merged[i].Object, obj.DeepCopy().Object)
		}
	}
	return merged
}

// channelSetting captures the channel that a patch of either form sets.
var channelSetting = regexp.MustCompile(`(?:/spec/channel\W+value|\bchannel)"?:\s*["']?([\w.-]+)`)

// patchedSubscription returns the Subscription to the platform's operator that the patches imply, if the build lacks one.
// Many repositories take it from a remote catalogue, and set only its channel.
func (b *build) patchedSubscription() []manifest.Object {
	if slices.ContainsFunc(b.part.objects, installsPlatform) {
		return nil
	}
	for _, p := range slices.Backward(b.origin.patches) {
		name := textAt(p.target, "name")
		if len(p.objects) > 0 && name == "" {
			name = p.objects[0].GetName()
		}
		channel := channelSetting.FindSubmatch(p.data)
		if channel == nil || !isPlatformPackage(name) {
			continue
		}
		subscription := &unstructured.Unstructured{}
		subscription.SetGroupVersionKind(api.Subscription)
		subscription.SetName(name)
		subscription.Object["spec"] = map[string]any{"name": name, "channel": string(channel[1])}
		return []manifest.Object{{Unstructured: subscription, Source: manifest.Document{File: p.path}}}
	}
	return nil
}

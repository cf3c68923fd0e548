package check

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
)

// A change is a place where what is read differs from what was written. Either side may be nil.
type change struct {
	path          fieldpath.Path
	written, read any
}

// The topics of a change.
const (
	defaulted = "defaulted"
	respelled = "respelled"
	lost      = "lost"
)

// changes goes as deep as both sides do.
func changes(path fieldpath.Path, written, read any) []change {
	written = pruned(written)
	read = pruned(read)
	if reflect.DeepEqual(written, read) {
		return nil
	}
	writtenKeys := schemas.Keys(written)
	readKeys := schemas.Keys(read)
	if len(writtenKeys) == 0 || len(readKeys) == 0 {
		return []change{{path: path, written: written, read: read}}
	}
	keys := slices.Concat(writtenKeys, readKeys)
	slices.Sort(keys)
	var found []change
	for _, key := range slices.Compact(keys) {
		step := fieldpath.Path{key}
		found = append(found, changes(path.Child(key), step.In(written), step.In(read))...)
	}
	return found
}

// pruned returns value without its empty objects, which say nothing; nil if nothing is left.
func pruned(value any) any {
	fields, isObject := value.(schemas.Fields)
	if !isObject {
		return value
	}
	kept := schemas.Fields{}
	for key, inner := range fields {
		inner = pruned(inner)
		if inner != nil {
			kept[key] = inner
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// blank reports whether a value sets nothing: it is empty, or holds only what is.
func blank(value any) bool {
	keys := schemas.Keys(value)
	if len(keys) == 0 {
		return schemas.FateOf(value, nil) != schemas.Lost
	}
	for _, key := range keys {
		if !blank(fieldpath.Path{key}.In(value)) {
			return false
		}
	}
	return true
}

func (ch change) topic() string {
	switch {
	case ch.written == nil, ch.written == "" && ch.read != nil:
		return defaulted
	case fmt.Sprint(ch.written) == fmt.Sprint(ch.read):
		return respelled
	case blank(ch.written) && ch.read == nil:
		return respelled
	case !blank(ch.written) && schemas.FateOf(ch.written, ch.read) != schemas.Lost:
		return respelled
	}
	return lost
}

func (ch change) String() string {
	return fmt.Sprintf("%s is written %s and reads back %s", ch.path, show(ch.written), show(ch.read))
}

// assignments gives only the values that are read.
func assignments(all []change) string {
	var texts []string
	for _, ch := range all {
		texts = append(texts, ch.path.String()+" = "+show(ch.read))
	}
	return strings.Join(texts, "; ")
}

func show(value any) string {
	if value == nil {
		return "absent"
	}
	return fmt.Sprintf("%.200s", api.JSON(value))
}

package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

// A specChange is a merge patch, and the one that takes it back.
type specChange struct{ forth, back fields }

func changeModuleSpec(ctx context.Context, w *World, m *moduleRun, _ args) error {
	live := w.Read(ctx, object(m.object, fields{}))
	if live.Err != nil {
		return fmt.Errorf("reading the module's object: %w", live.Err)
	}
	body := fields{}
	if spec, hasSpec := live.Object.Object["spec"]; hasSpec {
		body["spec"] = spec
	}
	for _, change := range reversibleChanges(ctx, m.schemas.Version(m.object.Kind.Version), body) {
		response := w.Send(ctx, testbed.Request{Verb: testbed.Patch, Object: object(m.object, change.forth)})
		// The module's own webhooks may refuse or undo what its schema allows.
		if response.Refused() {
			continue
		}
		if response.Err != nil {
			return fmt.Errorf("changing the module's spec: %w", response.Err)
		}
		if response.Object.GetGeneration() > live.Object.GetGeneration() {
			m.undo = change.back
			return nil
		}
	}
	return testbed.Unavailable("no field of the module's spec was found that can be changed and changed back")
}

func undoSpecChange(ctx context.Context, w *World, m *moduleRun, _ args) error {
	if m.undo == nil {
		return Mistake("the module's spec has not been changed")
	}
	return w.send(ctx, mustSucceed, testbed.Request{Verb: testbed.Patch, Object: object(m.object, m.undo)})
}

// reversibleChanges returns the changes of one field that the schema allows both ways. Those that are likely to do least come first.
func reversibleChanges(ctx context.Context, version *schemas.Version, body fields) []specChange {
	nodes := slices.DeleteFunc(slices.Clone(version.Nodes), func(node *schemas.Node) bool {
		return node.Path[0] != "spec" || slices.Contains(node.Path, schemas.Any)
	})
	slices.SortStableFunc(nodes, func(a, b *schemas.Node) int { return upheavalOf(a) - upheavalOf(b) })
	var changes []specChange
	for _, node := range nodes {
		for _, value := range otherValues(node, node.Path.In(body)) {
			there := version.Admit(ctx, schemas.Set(body, node.Path, value), body, false)
			back := version.Admit(ctx, body, there.Object, false)
			if !there.Accepted() || !back.Accepted() || api.JSON(there.Object) == api.JSON(body) {
				continue
			}
			// Going back also removes the parents that the change has added.
			added := node.Path
			for len(added) > 1 && added[:len(added)-1].In(body) == nil {
				added = added[:len(added)-1]
			}
			changes = append(changes, specChange{forth: patchAt(node.Path, value), back: patchAt(added, added.In(body))})
			break
		}
	}
	return changes
}

// upheavalOf ranks a field by how much a change of it is likely to set off.
func upheavalOf(node *schemas.Node) int {
	switch {
	case node.Name() == "managementState":
		return 3
	case node.Type == "boolean", node.Type == "integer":
		return 0
	case node.Type == "string":
		return 1
	}
	return 2
}

// otherValues returns values for a field that differ from the one that it has, which may be nil.
func otherValues(node *schemas.Node, current any) []any {
	if node.ValueValidation != nil && len(node.ValueValidation.Enum) > 0 {
		var others []any
		for _, choice := range node.ValueValidation.Enum {
			if api.JSON(choice.Object) != api.JSON(current) {
				others = append(others, choice.Object)
			}
		}
		return others
	}
	switch node.Type {
	case "boolean":
		return []any{current != true}
	case "integer":
		number, _ := current.(int64)
		return []any{number + 1, number - 1}
	case "string":
		text, _ := current.(string)
		return []any{text + "a"}
	}
	// Even a spec that has no fields can come and go.
	if len(node.Path) > 1 || len(node.Children) > 0 {
		return nil
	}
	if current == nil {
		return []any{fields{}}
	}
	return []any{nil}
}

// patchAt returns the merge patch that sets one field, or removes it if the value is nil.
func patchAt(path fieldpath.Path, value any) fields {
	if len(path) > 1 {
		value = patchAt(path[1:], value)
	}
	return fields{path[0]: value}
}

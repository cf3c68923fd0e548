package mutation

import (
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
)

// NearMiss returns body with one constraint of one value broken.
func (g *Generator) NearMiss(version *schemas.Version, body fields) fields {
	places := version.Places(body)
	if len(places) == 0 {
		return schemas.Set(body, fieldpath.Path{"unknown"}, true)
	}
	place := pick(g, places)
	wrong := pick(g, invalidValues(place))
	return schemas.Set(body, place.Path, wrong)
}

// invalidValues lists values that each break one of a place's constraints.
func invalidValues(place schemas.Place) []any {
	limits := limitsOf(place.Node)
	var wrong []any
	switch value := place.Value.(type) {
	case string:
		wrong = append(wrong, true)
		if len(limits.Enum) > 0 || limits.Pattern != "" || limits.Format != "" {
			wrong = append(wrong, strings.ToLower(value)+"!", strings.ToUpper(value)+" ")
		}
		if limits.MaxLength != nil && *limits.MaxLength < 1<<12 {
			wrong = append(wrong, strings.Repeat("a", int(*limits.MaxLength)+1))
		}
		if limits.MinLength != nil {
			wrong = append(wrong, "")
		}
	case int64:
		wrong = append(wrong, 0.5)
		if limits.Minimum != nil {
			wrong = append(wrong, int64(*limits.Minimum)-1)
		}
		if limits.Maximum != nil && *limits.Maximum < 1<<53 {
			wrong = append(wrong, int64(*limits.Maximum)+1)
		}
	case []any:
		wrong = append(wrong, "text")
		if len(value) > 0 && collide(place.Node, value[0], value[0]) {
			wrong = append(wrong, append(slices.Clip(value), value[0]))
		}
		if limits.MinItems != nil {
			wrong = append(wrong, []any{})
		}
	case fields:
		wrong = append(wrong, "text", schemas.Set(value, fieldpath.Path{"unknown"}, true))
		for _, required := range limits.Required {
			wrong = append(wrong, schemas.Set(value, fieldpath.Path{required}, nil))
		}
	default:
		wrong = append(wrong, "text")
	}
	return wrong
}

// Edit returns body with one value set, changed or unset. It edits the status if status is true, and otherwise the rest.
func (g *Generator) Edit(version *schemas.Version, body fields, status bool) fields {
	places := version.Places(body)
	if len(places) > 0 && g.chance(0.4) {
		place := pick(g, places)
		if inStatus(version, place.Path) == status {
			return g.unsetOrReplace(body, place)
		}
	}
	return g.Change(body, g.Focus(version, status))
}

func (g *Generator) unsetOrReplace(body fields, place schemas.Place) fields {
	if g.chance(0.5) {
		return schemas.Set(body, place.Path, nil)
	}
	return schemas.Set(body, place.Path, g.value(place.Node, nil))
}

// Change returns body with a new value at node. Lists and maps on the way there are replaced whole.
func (g *Generator) Change(body fields, node *schemas.Node) fields {
	if node == nil || node.Parent == nil {
		return body
	}
	// top is the outermost field that must be made anew: one that is missing, or a list or a map.
	top := node
	for above := node; above.Parent != nil; above = above.Parent {
		if above.Name() == schemas.Any {
			top = above.Parent
		} else if above.Path.In(body) == nil {
			top = above
		}
	}
	return schemas.Set(body, top.Path, g.value(top, node))
}

// Detour returns three states, which try to get around a rule that forbids changing node. The first holds the node,
// the second lacks it or one of its parents, and the third has it back with a new value.
// It returns nil for a node that is in a list, a map or the status.
func (g *Generator) Detour(version *schemas.Version, node *schemas.Node) []fields {
	if node.Parent == nil || slices.Contains(node.Path, schemas.Any) || node.Path[0] == "status" {
		return nil
	}
	present := g.Body(version, false, node)
	depth := 1 + g.Intn(len(node.Path))
	absent := schemas.Set(present, node.Path[:depth], nil)
	changed := g.Change(present, node)
	return []fields{present, absent, changed}
}

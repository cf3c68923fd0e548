package target

import (
	"slices"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
)

// ExpectedDefects returns those that the file lists, and the reference's for the projects that it supplies: the ones that
// are switched on, and those of the schemas.
func (f *File) ExpectedDefects(r *release.Release, switched []defects.ID) []defects.ID {
	expected := slices.Clone(f.Defects)
	for _, id := range r.DefectsAmong(slices.Concat(switched, defects.OfKind(defects.Schema))) {
		defect, _ := defects.Find(id)
		if !slices.Contains(f.Implements, api.Project(defect.Project)) && !slices.Contains(expected, id) {
			expected = append(expected, id)
		}
	}
	return expected
}

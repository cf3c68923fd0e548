package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/workspace"
)

// Settings choose a cluster and its target. Flags holds the flags that set the Options, so that a result can record
// those that were given, and a rerun can give them again.
type Settings struct {
	launch.Options
	Flags *pflag.FlagSet
}

// given returns the value of each flag that was set.
func (s *Settings) given() map[string]string {
	values := map[string]string{}
	s.Flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		values[flag.Name] = flag.Value.String()
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values[flag.Name] = strings.Join(list.GetSlice(), ",")
		}
	})
	return values
}

// asWords returns the flags that were given, as part of a shell command that gets the same cluster.
func (s *Settings) asWords() string {
	given := s.given()
	var words []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		words = append(words, "--"+name+"="+given[name])
	}
	return workspace.Quote(words...)
}

// restore sets the flags of an earlier run, apart from those that were given anew. It reports whether these change the target.
func (s *Settings) restore(earlier *reports.Result) (changed bool, err error) {
	given := s.given()
	if earlier.Settings == nil && len(given) == 0 {
		for _, c := range earlier.Cases {
			if _, flags, found := strings.Cut(c.Rerun, " --"); found {
				return false, fmt.Errorf("the earlier result does not record its settings, so give them again: --%s", flags)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(earlier.Settings)) {
		if _, replaced := given[name]; replaced {
			continue
		}
		if err := s.Flags.Set(name, earlier.Settings[name]); err != nil {
			return false, fmt.Errorf("restoring the earlier run's --%s: %w", name, err)
		}
	}
	for name, value := range given {
		if earlier.Settings != nil && name != "timeout" && value != earlier.Settings[name] {
			changed = true
		}
	}
	return changed, nil
}

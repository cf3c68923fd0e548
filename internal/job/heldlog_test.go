package job

import (
	"fmt"
	"strings"
	"testing"
)

func TestAHeldLogShowsNothingUntilItIsReleased(t *testing.T) {
	for replay, want := range map[bool]string{false: "Ready\nlater\n", true: "Ready\nERROR\nlater\n"} {
		var log heldLog
		var terminal strings.Builder
		fmt.Fprintln(&log, "ERROR")
		fmt.Fprintln(&terminal, "Ready")
		log.release(&terminal, replay)
		fmt.Fprintln(&log, "later")
		if terminal.String() != want {
			t.Errorf("with replay %v, the terminal shows %q", replay, terminal.String())
		}
	}
}

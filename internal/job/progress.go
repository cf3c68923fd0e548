package job

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/odhsim/odhsim/internal/reports"
)

// progress shows one changing line on a terminal, and a line per case anywhere else.
type progress struct {
	out         io.Writer
	width       int
	done, total int
}

func newProgress(out io.Writer, total int) *progress {
	p := &progress{out: out, total: total}
	if file, ok := out.(*os.File); ok && os.Getenv("CI") == "" && os.Getenv("TERM") != "dumb" {
		p.width, _, _ = term.GetSize(int(file.Fd()))
	}
	return p
}

func (p *progress) add(c reports.Case) {
	p.done++
	outcome := strings.Join(append([]string{string(c.Outcome)}, c.Defects...), " ")
	line := fmt.Sprintf("[%d/%d] %s: %s (%.1fs)", p.done, p.total, outcome, reports.FirstLine(c.Title()), c.Seconds)
	p.clear()
	if p.width <= 0 || c.Wrong() {
		fmt.Fprintln(p.out, line)
		return
	}
	runes := []rune(line)
	fmt.Fprint(p.out, string(runes[:min(len(runes), p.width-1)]))
}

func (p *progress) clear() {
	if p.width > 0 {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}

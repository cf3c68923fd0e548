package blackbox

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// An exchange is a command in a console block of the manual, with the output that is shown under it.
type exchange struct {
	command string
	shown   string
}

func exchangesIn(blocks ...string) []exchange {
	var exchanges []exchange
	for line := range strings.Lines(strings.Join(blocks, "")) {
		command, isCommand := strings.CutPrefix(line, "$ ")
		if isCommand {
			exchanges = append(exchanges, exchange{command: strings.TrimSpace(command)})
			continue
		}
		exchanges[len(exchanges)-1].shown += line
	}
	return exchanges
}

// varying matches what differs from one run to the next: times, ports, folders, keys, and the figures in a row of bench.
var varying = regexp.MustCompile(strings.Join([]string{
	`(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d`,
	`\b(\d+m)?\d+(\.\d+)? ?m?s\b`,
	`127\.0\.0\.1:\d+`,
	`/\S+/(odh\.kubeconfig|cluster\.log)`,
	`\bkey [0-9A-F]+\b`,
	` (target|against) +\d+\.\d \(.*`,
}, "|"))

// normalised takes out what varies, and the padding of columns.
func normalised(text string) string {
	var lines []string
	for line := range strings.Lines(varying.ReplaceAllString(text, "*")) {
		lines = append(lines, strings.Join(strings.Fields(line), " ")+"\n")
	}
	return strings.Join(lines, "")
}

// matchShown matches output that the manual shows. A line of three dots stands for any lines,
// and three dots at the end of a line for the rest of it.
func matchShown(shown string) OmegaMatcher {
	pattern := "^"
	for line := range strings.Lines(normalised(shown)) {
		start, isCut := strings.CutSuffix(line, "...\n")
		switch {
		case isCut && start == "":
			pattern += `(.*\n)*`
		case isCut:
			pattern += regexp.QuoteMeta(start) + `.*\n`
		default:
			pattern += regexp.QuoteMeta(line)
		}
	}
	return WithTransform(normalised, MatchRegexp(pattern+"$"))
}

// saveFiles writes each block of a page whose first line is a comment with a file's name. That line is part of the file.
func (u *user) saveFiles(page string) {
	u.t.Helper()
	for _, content := range u.manual("(?s)```\\w+\n(# \\S+\n.*?)```", page) {
		comment, _, _ := strings.Cut(content, "\n")
		u.write(strings.TrimPrefix(comment, "# "), content)
	}
}

// terminal runs a line in a shell, and returns its status and its two streams as a terminal would show them.
func (u *user) terminal(line string) (string, int) {
	u.t.Helper()
	// Test runners such as bats hand their commands a further pipe, and wait for it to close.
	const preamble = `exec 2>&1 3>&1; odhsim() { "$0" "$@"; }; `
	cmd := exec.Command("/bin/sh", "-c", preamble+line, binary)
	cmd.Dir = u.dir
	cmd.Env = u.env
	session := u.launch(cmd)
	u.Eventually(session.Exited).WithTimeout(3*patience).Should(BeClosed(), line)
	return string(session.Out.Contents()), session.ExitCode()
}

// typed returns the output of a line that must succeed.
func (u *user) typed(line string) string {
	u.t.Helper()
	output, status := u.terminal(line)
	u.Expect(status).To(BeZero(), "%s: %s", line, output)
	return output
}

// follow types the commands of console blocks, and holds each to the output that is shown.
// A command may have findings, but must be able to run. Where the exact status matters, the page shows `echo $?`.
func (u *user) follow(blocks ...string) {
	u.t.Helper()
	status := 0
	for _, step := range exchangesIn(blocks...) {
		var output string
		output, status = u.terminal(fmt.Sprintf("(exit %d); %s", status, step.command))
		u.Expect(status).To(BeNumerically("<=", 1), "$ %s\n%s", step.command, output)
		u.Expect(output).To(matchShown(step.shown), "$ %s\n%s", step.command, output)
	}
}

func TestOutputMustBeAsShown(t *testing.T) {
	const output = "Ready in 1m4s\nNAME   STATE\nodh    detached\n2 passed\n"
	for shown, matches := range map[string]bool{
		"Ready in 6.8s\nNAME STATE\nodh detached\n2 passed\n": true,
		"...\nodh ...\n...\n":         true,
		"...\n2 passed\n":             true,
		"...\n3 passed\n":             false,
		"...\n2 passed\nNAME STATE\n": false,
		"Ready in 6.8s\n":             false,
		"Ready ...\n2 passed\n":       false,
		"":                            false,
	} {
		NewWithT(t).Expect(matchShown(shown).Match(output)).To(Equal(matches), shown)
	}
}

package blackbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var root, _ = filepath.Abs("../../..")

// manual returns what the first group of pattern matches in the project's files.
func (u *user) manual(pattern string, globs ...string) (found []string) {
	u.t.Helper()
	for _, glob := range globs {
		files, _ := filepath.Glob(filepath.Join(root, glob))
		for _, file := range files {
			text, err := os.ReadFile(file)
			u.Expect(err).NotTo(HaveOccurred())
			for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
				found = append(found, match[1])
			}
		}
	}
	u.Expect(found).NotTo(BeEmpty(), pattern)
	return found
}

func (u *user) blocks(language string, globs ...string) []string {
	return u.manual("(?s)```"+language+"\n(.*?)```", globs...)
}

// shell runs a script in which odhsim is the binary, with suffix after its arguments.
func (u *user) shell(script, suffix string) {
	u.t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", `odhsim() { "$0" "$@" `+suffix+"; }\n"+script, binary)
	cmd.Dir = u.dir
	cmd.Env = u.env
	u.finish(u.launch(cmd), 0)
}

func TestEveryDocumentedCommandAndFlagExists(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	pages := []string{"*.md", "docs/*.md", "docs/examples/*.*"}
	commands := u.manual("(?:`|run: .*/)(odhsim [a-z][^`\n$]*)[`\n]", pages...)
	// A line that ends in [flags] gives a command's syntax, and is no example.
	commands = append(commands, u.manual(`(?m)^  (odhsim [a-z].* --.*[^]\n])$`, "docs/reference/commands.md")...)
	commands = append(commands, u.manual(`(?m)^(odhsim [a-z]+ .*--.*)$`, "docs/*.md")...)
	u.shell(strings.Join(commands, "\n"), "--help >/dev/null")
}

func TestTheDocumentedFeaturesAndFleetRun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := []string{"run", "--fleet", u.write("fleet.yaml", u.blocks("yaml", "docs/fleets.md")[0])}
	features := u.blocks("gherkin", "docs/*.md")
	for i, feature := range features {
		run = append(run, u.write(fmt.Sprint(i, ".feature"), feature))
	}
	u.Expect(u.run(0, run...)).To(ContainSubstring(fmt.Sprint(len(features), " passed")))
}

func TestASeparateModuleCanFollowTheDocs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	own := func(name string) string { return u.manual("(?s)(.+)", name)[0] }
	// Starting from our own requirements stands in for go mod tidy, which would need the network.
	goMod := strings.Replace(own("go.mod"), "module github.com/odhsim/odhsim", "module example.test/mine", 1)
	for _, folder := range []string{"", "/sim/client"} {
		module := "github.com/odhsim/odhsim" + folder
		goMod += fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %s => %q\n", module, module, root+folder)
	}
	u.write("go.mod", goMod)
	u.write("go.sum", own("go.sum"))
	blocks := u.blocks("go", "docs/automation.md", "docs/go.md")
	u.Expect(blocks).To(HaveLen(3))
	for i, block := range blocks {
		u.write(fmt.Sprintf("doc%d_test.go", i), block)
	}
	test := exec.Command("go", "test", "-count=1", "-vet=off", "-v", ".")
	test.Dir = u.dir
	// An odhsim on PATH would otherwise be taken in place of this checkout's.
	test.Env = append(os.Environ(), "ODHSIM_BINARY="+binary)
	// It compiles, links and starts three clusters.
	u.SetDefaultEventuallyTimeout(4 * patience)
	output := u.finish(u.launch(test), 0)
	for _, name := range []string{"TestCluster", "TestDashboard", "TestConformance"} {
		u.Expect(output).To(ContainSubstring("--- PASS: " + name))
	}
}

var (
	codeBlock = regexp.MustCompile("(?s)```.*?```")
	link      = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.+)$`)
	// unspoken matches what GitHub leaves out when it makes an anchor of a heading.
	unspoken = regexp.MustCompile(`[^\w -]`)
)

func anchorsOf(text string) []string {
	var anchors []string
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		words := unspoken.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	g := NewWithT(t)
	prose := map[string]string{}
	for _, glob := range []string{"*.md", "docs/*.md", "docs/reference/*.md"} {
		pages, _ := filepath.Glob(filepath.Join(root, glob))
		for _, page := range pages {
			text, err := os.ReadFile(page)
			g.Expect(err).NotTo(HaveOccurred())
			prose[page] = codeBlock.ReplaceAllString(string(text), "")
		}
	}
	g.Expect(prose).NotTo(BeEmpty())
	for page, text := range prose {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			file := page
			if match[1] != "" {
				file = filepath.Join(filepath.Dir(page), match[1])
			}
			anchor := match[2]
			_, err := os.Stat(file)
			if err != nil || (anchor != "" && !slices.Contains(anchorsOf(prose[file]), anchor)) {
				t.Errorf("%s: the link %s leads nowhere", page, match[0])
			}
		}
	}
}

package client

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fakeGo puts a go command on PATH that lists this module at v1.2.3, and runs body to install. It returns the file in
// which installations are recorded.
func fakeGo(t *testing.T, body string) string {
	t.Helper()
	record := filepath.Join(t.TempDir(), "record")
	t.Setenv("RECORD", record)
	t.Setenv("FAKE_ODHSIM", script(t, "odhsim", fakeOdhsim))
	goCommand := script(t, "go", `[ "$1" = list ] && exec echo '{"Path": "`+ownModule+`", "Version": "v1.2.3"}'
touch "$GOTMPDIR/work"
echo "$* GOFLAGS=$GOFLAGS GOWORK=$GOWORK in $(pwd)" >>"$RECORD"
`+body)
	t.Setenv("PATH", filepath.Dir(goCommand)+":/usr/bin:/bin")
	t.Setenv(binaryVariable, "")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	return record
}

const copyOdhsim = `cp "$FAKE_ODHSIM" "$GOBIN/odhsim"`

func expectInstallations(t *testing.T, record string, count int, want string) {
	t.Helper()
	text, err := os.ReadFile(record)
	must(t, err)
	if strings.Count(string(text), "\n") != count || strings.Count(string(text), want) != count {
		t.Errorf("want %d installations with %q, got:\n%s", count, want, text)
	}
}

func TestTheOptionWinsOverTheVariableAndThatOverPath(t *testing.T) {
	option := script(t, "odhsim", "")
	variable := script(t, "odhsim", "")
	onPath := script(t, "odhsim", "")
	t.Setenv("PATH", filepath.Dir(onPath))
	for _, row := range []struct{ option, variable, want string }{
		{option, variable, option},
		{"", variable, variable},
		{"", "", onPath},
		{option + "-missing", variable, "that Options.Binary names"},
		{"", variable + "-missing", "that ODHSIM_BINARY names"},
	} {
		t.Setenv(binaryVariable, row.variable)
		binary, err := findBinary(context.Background(), row.option)
		expectText(t, fmt.Sprint(binary, err), row.want)
	}
}

func TestSeveralProcessesInstallOnceWithoutTheCallersFlags(t *testing.T) {
	watchTemp(t)
	// The pause gives the other processes time to arrive.
	record := fakeGo(t, "sleep 0.3; "+copyOdhsim)
	t.Setenv("GOFLAGS", "-mod=vendor")
	t.Setenv("GOWORK", "/somewhere/go.work")
	for _, user := range []caller{startCaller(t), startCaller(t), startCaller(t)} {
		user.awaitReady(t)
	}
	expectInstallations(t, record, 1, "install "+rootModule+"/cmd/odhsim@v1.2.3 GOFLAGS=-buildvcs=false GOWORK=off")
}

func TestADamagedBinaryIsInstalledAgain(t *testing.T) {
	record := fakeGo(t, copyOdhsim)
	binary, err := findBinary(context.Background(), "")
	must(t, err)
	must(t, os.Truncate(binary, 0))
	_, err = findBinary(context.Background(), "")
	must(t, err)
	expectInstallations(t, record, 2, "@v1.2.3")
}

func TestACheckoutIsLookedAtEachTime(t *testing.T) {
	record := fakeGo(t, copyOdhsim)
	checkout := source{folder: t.TempDir()}
	for i := 0; i < 2; i++ {
		_, err := install(context.Background(), checkout)
		must(t, err)
	}
	expectInstallations(t, record, 2, "install ./cmd/odhsim GOFLAGS=-buildvcs=false GOWORK=off in "+checkout.folder)
}

func TestAFailedInstallationSaysWhy(t *testing.T) {
	watchTemp(t)
	fakeGo(t, "echo 'go: unknown revision' >&2; exit 1")
	_, err := Start(context.Background(), Options{})
	expectText(t, err, "go: unknown revision")
}

func TestACallerKilledWhileInstallingLeavesNothing(t *testing.T) {
	watchTemp(t)
	record := fakeGo(t, `tail -f "$GOTMPDIR/work"`)
	user := startCaller(t)
	eventually(t, func() string {
		if _, err := os.Stat(record); err != nil {
			return "the installation has not begun"
		}
		return ""
	})
	user.kill(t)
}

func TestTheSourceMatchesTheModule(t *testing.T) {
	here, err := os.Getwd()
	must(t, err)
	checkout := source{folder: filepath.Join(here, "..", "..")}
	for _, row := range []struct {
		client  module
		want    source
		refusal string
	}{
		{client: module{Path: ownModule, Version: "v1.2.3-rc.1"}, want: source{version: "v1.2.3-rc.1"}},
		{client: module{Path: ownModule, Version: "v0.0.0-20260102030405-0123456789ab"}, want: source{version: "0123456789ab"}},
		{client: module{Path: ownModule, Version: "v1.2.4-0.20260102030405-0123456789ab"}, want: source{version: "0123456789ab"}},
		{client: module{Version: "v1.0.0", Replace: &module{Path: ownModule, Version: "v1.1.0"}}, want: source{version: "v1.1.0"}},
		{client: module{Version: "v1.0.0", Replace: &module{Dir: here}}, want: checkout},
		{client: module{Dir: here}, want: checkout},
		{client: module{Replace: &module{Dir: t.TempDir()}}, refusal: "not in a checkout"},
		{client: module{Replace: &module{Path: "example.test/fork", Version: "v1.0.0"}}, refusal: "the fork example.test/fork"},
	} {
		got, err := sourceOf(row.client)
		if got != row.want {
			t.Errorf("%+v gives %+v (%v), want %+v", row.client, got, err, row.want)
		}
		expectText(t, err, row.refusal)
	}
}

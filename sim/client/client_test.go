package client

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func TestAClusterRunsFromStartToStop(t *testing.T) {
	temp := watchTemp(t)
	var log bytes.Buffer
	ctx, cancel := context.WithCancel(context.Background())
	cluster, err := Start(ctx, Options{
		Binary: script(t, "an odhsim", fakeOdhsim),
		Target: "$my target", Fleet: "amd", Release: "3.4", Flavour: "rhoai", Defects: "none", OpenShift: "4.21",
		Args: []string{"--apply", "crds"},
		Log:  &log,
	})
	cancel()
	must(t, err)
	const want = "up --target=$my target --fleet=amd --release=3.4 --flavour=rhoai --defects=none --openshift=4.21 " +
		"--apply crds --stop-on-eof"
	expectText(t, string(cluster.Kubeconfig), want)
	file, err := os.ReadFile(cluster.KubeconfigPath)
	must(t, err)
	expectText(t, string(file), want)

	must(t, cluster.Stop())
	must(t, cluster.Stop())
	expectText(t, &log, "stopping")
	left := leftovers(t, temp)
	if left != "" {
		t.Errorf("Stop left %s", left)
	}
}

func TestAFailedStartSaysWhy(t *testing.T) {
	for body, want := range map[string]string{
		"echo 'odhsim: no such fleet' >&2; exit 2":   "exit status 2\nodhsim: no such fleet",
		"seq 100000; echo 'odhsim: at last'; exit 2": "odhsim: at last",
		"exit 0": "ended before the cluster was ready",
	} {
		t.Run(body, func(t *testing.T) {
			watchTemp(t)
			_, err := Start(context.Background(), Options{Binary: script(t, "odhsim", body)})
			expectText(t, err, want)
			if err != nil && len(err.Error()) > 2*keptOutput {
				t.Errorf("the error has %d bytes", len(err.Error()))
			}
		})
	}
}

func TestStopReportsAFailure(t *testing.T) {
	watchTemp(t)
	cluster, err := Start(context.Background(), Options{Binary: script(t, "odhsim", fakeOdhsim+"echo 'etcd died'; exit 2")})
	must(t, err)
	expectText(t, cluster.Stop(), "etcd died")
}

func TestTheContextEndsAStartThatHangs(t *testing.T) {
	watchTemp(t)
	grace := stopGrace
	stopGrace = 50 * time.Millisecond
	defer func() { stopGrace = grace }()
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	_, err := Start(ctx, Options{Binary: script(t, "odhsim", "sleep 600; exit")})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestAKilledCallerLeavesNothing(t *testing.T) {
	temp := watchTemp(t)
	t.Setenv(binaryVariable, script(t, "odhsim", fakeOdhsim))
	user := startCaller(t)
	user.awaitReady(t)
	expectText(t, leftovers(t, temp), "--stop-on-eof")
	user.kill(t)
}

func TestTheModuleCostsNothing(t *testing.T) {
	text, err := os.ReadFile("go.mod")
	must(t, err)
	got := strings.Join(strings.Fields(string(text)), " ")
	if got != "module "+ownModule+" go 1.21" {
		t.Errorf("a requirement, a toolchain or a later go line would change users' go.mod files:\n%s", text)
	}
}

func TestTheRealBinary(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds odhsim and starts a cluster")
	}
	from, err := ownSource(context.Background())
	must(t, err)
	binary, err := install(context.Background(), from)
	must(t, err)
	t.Setenv(binaryVariable, binary)

	t.Run("shows its own error", func(t *testing.T) {
		watchTemp(t)
		_, err := Start(context.Background(), Options{Flavour: "vanilla"})
		expectText(t, err, "odhsim: ")
		expectText(t, err, "vanilla")
	})
	t.Run("stops when asked", func(t *testing.T) {
		watchTemp(t)
		cluster, err := Start(context.Background(), Options{})
		must(t, err)
		expectText(t, string(cluster.Kubeconfig), "server: https://127.0.0.1:")
		must(t, cluster.Stop())
	})
	t.Run("stops when its caller is killed", func(t *testing.T) {
		temp := watchTemp(t)
		user := startCaller(t)
		user.awaitReady(t)
		expectText(t, leftovers(t, temp), "kube-apiserver")
		user.kill(t)
	})
}

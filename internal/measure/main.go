// Command measure takes the figures that the manual gives about odhsim itself. The Makefile runs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// A request says which odhsim to measure, which rows to take, and where to print them.
type request struct {
	binary string
	// words pick the rows whose names contain one of them. With no words, every row is taken.
	words []string
	out   io.Writer
}

func (r request) wants(row string) bool {
	inName := func(word string) bool { return strings.Contains(row, word) }
	return len(r.words) == 0 || slices.ContainsFunc(r.words, inName)
}

var measurements = map[string]func(context.Context, request) error{
	"faults": measureFaults,
	"gate":   measureGate,
	"queues": measureQueues,
	"speed":  measureSpeed,
}

func main() {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	if len(args) < 2 || measurements[args[1]] == nil {
		return errors.New("usage: measure ODHSIM faults|gate|queues|speed [WORDS...]")
	}
	binary, err := filepath.Abs(args[0])
	if err != nil {
		return fmt.Errorf("finding odhsim: %w", err)
	}
	measure := measurements[args[1]]
	return measure(ctx, request{binary: binary, words: args[2:], out: out})
}

// withCluster starts a simulated cluster, does some work on it, and stops it.
func withCluster(ctx context.Context, options launch.Options, work func(*simulated.Cluster) error) error {
	cluster, err := launch.Simulated(ctx, options)
	if err != nil {
		return fmt.Errorf("starting a cluster: %w", err)
	}
	err = work(cluster)
	return errors.Join(err, cluster.Stop())
}

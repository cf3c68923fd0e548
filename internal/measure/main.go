// Command measure takes the figures that the manual gives about odhsim itself. The Makefile runs it.
package main

import (
	"context"
	"errors"
	"fmt"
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
	"github.com/odhsim/odhsim/internal/measure/faults"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// Each takes an odhsim binary, and the rest of the command line, which picks some of its rows by name.
var measurements = map[string]func(context.Context, string, func(string) bool) error{"faults": seededFaults, "gate": gate, "speed": speed}

func main() {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	if len(os.Args) < 3 || measurements[os.Args[2]] == nil {
		log.Fatal("usage: measure ODHSIM faults|gate|speed [WORDS...]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	wanted := func(name string) bool {
		return len(os.Args) == 3 || slices.ContainsFunc(os.Args[3:], func(word string) bool { return strings.Contains(name, word) })
	}
	binary, err := filepath.Abs(os.Args[1])
	if err == nil {
		err = measurements[os.Args[2]](ctx, binary, wanted)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func seededFaults(ctx context.Context, binary string, wanted func(string) bool) error {
	tried, caught := 0, 0
	for _, fault := range faults.All {
		if !wanted(fault.Name) {
			continue
		}
		check, err := fault.Hunt(ctx, binary)
		if tried++; ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			fmt.Printf("ERROR   %-42s %s\n", fault.Name, reports.FirstLine(err.Error()))
		} else if check == "" {
			fmt.Println("MISSED ", fault.Name)
		} else {
			caught++
			fmt.Printf("caught  %-42s %s\n", fault.Name, check)
		}
	}
	if fmt.Printf("%d of %d seeded faults are caught\n", caught, tried); caught*100 < tried*95 {
		return errors.New("that is under 95%")
	}
	return nil
}

func gate(ctx context.Context, binary string, wanted func(string) bool) (err error) {
	const runs = 10
	for _, fault := range []faults.Fault{{Name: "no fault"}, faults.SlowReconcile, faults.DoubledWrites} {
		if !wanted(fault.Name) {
			continue
		}
		alarms, right := 0, 0
		if fault.Faults.Intercept != nil {
			right = runs
		}
		failure := on(ctx, launch.Options{Binary: binary, Faults: fault.Faults}, func(cluster *simulated.Cluster) error {
			for range runs {
				cases, err := faults.Gate(ctx, cluster)
				if err != nil {
					return err
				} else if slices.ContainsFunc(cases, reports.Case.Wrong) {
					alarms++
				}
			}
			return nil
		})
		if failure != nil {
			return errors.Join(err, failure)
		}
		if fmt.Printf("%-30s an alarm in %d of %d runs\n", fault.Name, alarms, runs); alarms != right {
			err = errors.Join(err, fmt.Errorf("%s: there should be %d", fault.Name, right))
		}
	}
	return err
}

func on(ctx context.Context, options launch.Options, work func(*simulated.Cluster) error) error {
	cluster, err := launch.Simulated(ctx, options)
	if err != nil {
		return err
	}
	return errors.Join(work(cluster), cluster.Stop())
}

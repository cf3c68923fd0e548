package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/measure/queues"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

const (
	queueSets = 20
	// turnTimeout allows for one move in every set.
	turnTimeout = 2 * time.Minute
)

// measureQueues takes as its words the target file of a real Kueue, and then the first seed if that is not 1.
func measureQueues(ctx context.Context, r request) error {
	if len(r.words) == 0 || len(r.words) > 2 {
		return errors.New("usage: measure ODHSIM queues TARGET-FILE [FIRST-SEED]")
	}
	firstSeed := uint64(1)
	if len(r.words) == 2 {
		var err error
		firstSeed, err = strconv.ParseUint(r.words[1], 10, 32)
		if err != nil {
			return fmt.Errorf("reading the first seed: %w", err)
		}
	}
	var sets []queues.Set
	for i := range uint64(queueSets) {
		sets = append(sets, queues.NewSet(firstSeed+i))
	}
	theirs, err := playSets(ctx, launch.Options{Binary: r.binary, Target: r.words[0]}, sets)
	if err != nil {
		return fmt.Errorf("with the real Kueue: %w", err)
	}
	ours, err := playSets(ctx, launch.Options{Binary: r.binary, Prerequisites: []string{"kueue"}}, sets)
	if err != nil {
		return fmt.Errorf("with odhsim's Kueue: %w", err)
	}
	if queues.Compare(r.out, sets, ours, theirs) < len(sets) {
		return errors.New("some sets admit other workloads")
	}
	return nil
}

func playSets(ctx context.Context, options launch.Options, sets []queues.Set) (history map[string][]queues.State, err error) {
	folder, err := os.MkdirTemp("", "odhsim-queues-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	options.Fleet = filepath.Join(folder, "fleet.yaml")
	options.Timeout = turnTimeout
	if err := os.WriteFile(options.Fleet, []byte(queues.Fleet), 0o600); err != nil {
		return nil, err
	}
	err = withCluster(ctx, options, func(cluster *simulated.Cluster) error {
		// The cluster is thrown away, so the session is not undone.
		session, err := cluster.NewSession(ctx)
		if err != nil {
			return err
		}
		history, err = queues.Play(ctx, session, sets)
		return err
	})
	return history, err
}

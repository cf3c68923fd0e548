package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/odhsim/odhsim/internal/reports"
)

// A shardFlag is the value of --shard; its Shard is nil for a whole run.
type shardFlag struct{ *reports.Shard }

func (j *job) addShard() {
	j.cmd.Flags().Var(&j.shard, "shard", "do one part of the work, for odhsim report merge to join; I counts from 0 or from 1")
}

func (s *shardFlag) Type() string { return "I/N" }

func (s *shardFlag) String() string {
	if s.Shard == nil {
		return ""
	}
	return fmt.Sprint(s.Index, "/", s.Count)
}

// Set takes N/N for 0/N, so that both an Indexed Job's numbers and a CI matrix's cover all the work.
func (s *shardFlag) Set(text string) error {
	first, second, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(first)
	count, badCount := strconv.Atoi(second)
	if badIndex != nil || badCount != nil || count < 1 || index < 0 || index > count {
		return errors.New("a shard is I/N, such as 0/3, with I from 0 to N")
	}
	s.Shard = &reports.Shard{Index: index % count, Count: count}
	return nil
}

func (s *shardFlag) index() int {
	if s.Shard == nil {
		return 0
	}
	return s.Index
}

func (s *shardFlag) count() int {
	if s.Shard == nil {
		return 1
	}
	return s.Count
}

// plan notes what the whole of the work is, so that parts of different wholes are not merged.
func (s *shardFlag) plan(work ...any) {
	if s.Shard != nil {
		text, _ := json.Marshal(work)
		s.Plan = fmt.Sprintf("%x", sha256.Sum256(text))
	}
}

package queues

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// Compare prints a line for each set, and what differs after the first move where anything does. It returns how many sets agree.
func Compare(out io.Writer, sets []Set, ours, theirs map[string][]State) int {
	agreeing := 0
	for _, set := range sets {
		turn := firstDifference(ours[set.Namespace], theirs[set.Namespace])
		if turn < 0 {
			agreeing++
			fmt.Fprintf(out, "same       %-7s %s\n", set.Namespace, summary(set, ours[set.Namespace]))
			continue
		}
		fmt.Fprintf(out, "DIFFERENT  %-7s after move %d\n", set.Namespace, turn+1)
		own := ours[set.Namespace][turn]
		other := theirs[set.Namespace][turn]
		for _, line := range surplus(own, other) {
			fmt.Fprintln(out, "  only odhsim's:", line)
		}
		for _, line := range surplus(other, own) {
			fmt.Fprintln(out, "  only the real:", line)
		}
	}
	fmt.Fprintf(out, "%d of %d sets agree after each of their %d moves\n", agreeing, len(sets), Moves)
	return agreeing
}

// firstDifference returns -1 if there is none.
func firstDifference(ours, theirs []State) int {
	for turn := range ours {
		if !slices.Equal(ours[turn], theirs[turn]) {
			return turn
		}
	}
	return -1
}

// surplus returns the lines that one state has more often than another.
func surplus(one, other State) State {
	rest := slices.Clone(one)
	for _, line := range other {
		index := slices.Index(rest, line)
		if index >= 0 {
			rest = slices.Delete(rest, index, index+1)
		}
	}
	return rest
}

// summary shows that a set put Kueue to work. A job that loses its admission at a move that deletes nothing was preempted.
func summary(set Set, history []State) string {
	jobs := 0
	preempted := 0
	everAdmitted := map[string]bool{}
	var before []string
	for turn, state := range history {
		now := admittedJobs(state)
		for _, job := range now {
			everAdmitted[job] = true
		}
		if !set.Moves[turn].Delete {
			jobs++
			preempted += len(surplus(before, now))
		}
		before = now
	}
	return fmt.Sprintf("%2d jobs, %2d admitted at some time, %d preempted", jobs, len(everAdmitted), preempted)
}

func admittedJobs(state State) []string {
	var jobs []string
	for _, line := range state {
		job, rest, _ := strings.Cut(line, ": ")
		if strings.Contains(rest, " admits ") {
			jobs = append(jobs, job)
		}
	}
	return slices.Compact(jobs)
}

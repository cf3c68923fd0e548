package queues

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// Compare prints a line for each set, and what differs after the first move where anything does. It returns in how many
// sets the same workloads are admitted.
func Compare(out io.Writer, sets []Set, ours, theirs map[string][]State) int {
	agreeing := 0
	admittingAlike := 0
	for _, set := range sets {
		verdict := "DIFFERENT"
		if firstDifference(admissions(ours[set.Namespace]), admissions(theirs[set.Namespace])) < 0 {
			admittingAlike++
			verdict = "PLACED OTHERWISE"
		}
		turn := firstDifference(ours[set.Namespace], theirs[set.Namespace])
		if turn < 0 {
			agreeing++
			fmt.Fprintf(out, "same       %-7s %s\n", set.Namespace, summary(set, ours[set.Namespace]))
			continue
		}
		fmt.Fprintf(out, "%s  %-7s after move %d\n", verdict, set.Namespace, turn+1)
		own := ours[set.Namespace][turn]
		other := theirs[set.Namespace][turn]
		for _, line := range surplus(own, other) {
			fmt.Fprintln(out, "  only odhsim's:", line)
		}
		for _, line := range surplus(other, own) {
			fmt.Fprintln(out, "  only the real:", line)
		}
	}
	const total = "%d of %d sets admit the same workloads after each of their %d moves, and %d also give them the same flavors and pods\n"
	fmt.Fprintf(out, total, admittingAlike, len(sets), Moves, agreeing)
	return admittingAlike
}

// admissions keeps of each state only who is admitted with how much, and not in which flavor.
func admissions(history []State) []State {
	var all []State
	for _, state := range history {
		var admitted State
		for _, line := range state {
			withoutFlavor, _, isAdmission := strings.Cut(line, " GPUs of ")
			if isAdmission {
				admitted = append(admitted, withoutFlavor)
			}
		}
		slices.Sort(admitted)
		all = append(all, admitted)
	}
	return all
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

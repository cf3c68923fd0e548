package workspace

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestQuotedWordsReachAShellUnchanged(t *testing.T) {
	words := []string{"plain", "", "two words", "it's", "$HOME", "a;b", "*", "`id`"}
	output, err := exec.Command("/bin/sh", "-c", `printf '%s|' `+Quote(words...)).Output()
	if err != nil || string(output) != strings.Join(words, "|")+"|" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestALogKeepsItsEndInBoundedMemory(t *testing.T) {
	var log Log
	for range logBytesKept {
		_, _ = log.Write([]byte("filler\n"))
	}
	_, _ = log.Write([]byte("last\n"))
	if got := log.Tail(2); got != "filler\nlast" || len(log.String()) > 2*logBytesKept {
		t.Errorf("got %q, out of %d bytes", got, len(log.String()))
	}
}

func TestClosingEndsTheChildrenAndRemovesTheFolder(t *testing.T) {
	space := newWorkspace(t)
	child := startSleeper(t, space)
	if err := space.Close(); err != nil {
		t.Fatal(err)
	}
	if err := child.Failure(); err != nil {
		t.Errorf("a child that we ended is reported: %v", err)
	}
	if _, err := os.Stat(space.Dir); !os.IsNotExist(err) {
		t.Errorf("the folder gives %v", err)
	}
}

package repository

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/odhsim/odhsim/internal/manifest"
)

// The modes that Git gives what is not a plain file.
const (
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// A treeEntry is one file of a revision.
type treeEntry struct {
	mode, id, path string
	size           int
}

// gitCommand reads only Git's objects. So it touches neither the work tree nor the index, and runs no hook and no filter.
// A partial clone must not fetch what it lacks.
func gitCommand(ctx context.Context, repository string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", repository}, args...)...)
	command.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_OPTIONAL_LOCKS=0")
	return command
}

func gitOutput(ctx context.Context, repository string, args ...string) (string, error) {
	output, err := gitCommand(ctx, repository, args...).Output()
	failure, failed := errors.AsType[*exec.ExitError](err)
	if failed && len(failure.Stderr) > 0 {
		return "", errors.New(string(bytes.TrimSpace(failure.Stderr)))
	}
	return string(output), err
}

// export writes the files of a revision into a new folder.
func export(ctx context.Context, repository, revision, folder string) error {
	if !exists(filepath.Join(repository, ".git")) {
		return errors.New("there is no such file or folder, and the manifests are in no Git repository")
	}
	tree, err := gitOutput(ctx, repository, "rev-parse", "--verify", "--end-of-options", revision+"^{tree}")
	if err != nil {
		return fmt.Errorf("there is no such path, and no such Git revision, which a shallow clone may have to fetch first: %w", err)
	}
	entries, err := listTree(ctx, repository, strings.TrimSpace(tree))
	if err != nil {
		return fmt.Errorf("listing the revision's files: %w", err)
	}
	err = os.Mkdir(folder, 0o700)
	if err != nil {
		return err
	}
	// Through a Root, no path and no link of the revision leads out of the folder.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	err = copyBlobs(ctx, repository, entries, root)
	if err != nil {
		return fmt.Errorf("copying the revision's files: %w", err)
	}
	return nil
}

// listTree leaves out the files that are too large to be read anyway.
func listTree(ctx context.Context, repository, tree string) ([]treeEntry, error) {
	listing, err := gitOutput(ctx, repository, "ls-tree", "-r", "-z", "--long", "--full-tree", tree)
	if err != nil {
		return nil, err
	}
	var entries []treeEntry
	for line := range strings.SplitSeq(listing, "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		if len(fields) != 4 {
			continue
		}
		// A submodule has no size.
		size, _ := strconv.Atoi(fields[3])
		if size <= manifest.MaxBytes {
			entries = append(entries, treeEntry{mode: fields[0], id: fields[2], path: path, size: size})
		}
	}
	return entries, nil
}

func copyBlobs(ctx context.Context, repository string, entries []treeEntry, root *os.Root) error {
	var ids strings.Builder
	for _, entry := range entries {
		if entry.mode != modeSubmodule {
			ids.WriteString(entry.id + "\n")
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command := gitCommand(ctx, repository, "cat-file", "--batch")
	command.Stdin = strings.NewReader(ids.String())
	output, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	err = command.Start()
	if err != nil {
		return err
	}
	blobs := bufio.NewReader(output)
	for _, entry := range entries {
		err = entry.copy(blobs, root)
		if err != nil {
			stop()
			_ = command.Wait()
			return fmt.Errorf("%s: %w", entry.path, err)
		}
	}
	return command.Wait()
}

// copy writes the next blob of git cat-file, which is a line of heading, the content and a line feed.
func (e treeEntry) copy(blobs *bufio.Reader, root *os.Root) error {
	if e.mode == modeSubmodule {
		return root.MkdirAll(e.path, 0o700)
	}
	heading, err := blobs.ReadString('\n')
	if err != nil || strings.HasSuffix(heading, " missing\n") {
		return errors.New("this clone lacks its content, and odhsim fetches nothing")
	}
	content := make([]byte, e.size+1)
	_, err = io.ReadFull(blobs, content)
	if err != nil {
		return err
	}
	err = root.MkdirAll(filepath.Dir(e.path), 0o700)
	if err != nil {
		return err
	}
	if e.mode == modeLink {
		return root.Symlink(string(content[:e.size]), e.path)
	}
	return root.WriteFile(e.path, content[:e.size], 0o600)
}

package image

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// checkRunnable refuses a script, or a build for another system, which would only show as a pod that never starts.
func checkRunnable(binary string) error {
	file, err := elf.Open(binary)
	if err != nil {
		return fmt.Errorf("%s is no Linux binary: %w", binary, err)
	}
	defer file.Close()
	info, err := os.Stat(binary)
	if err != nil {
		return err
	}
	if info.Mode()&0o111 == 0 {
		return fmt.Errorf("%s is not executable: chmod +x it", binary)
	}
	return nil
}

// listedLibrary matches a line of a dynamic loader's --list, such as "libc.so.6 => /lib/libc.so.6 (0x7f3a)".
var listedLibrary = regexp.MustCompile(`(?m)(?:^\s*|=> )(/.*) \(0x[0-9a-f]+\)$`)

// addLibraries gives the image the shared libraries that a binary is linked to, as its base image would. A plain go build
// needs them. What the image already has is kept.
func addLibraries(root *os.Root, source string) error {
	loader := loaderOf(source)
	if loader == "" {
		return nil
	}
	list := exec.Command(loader, "--list", source)
	list.Env = []string{}
	output, err := list.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(output))
	}
	libraries := []string{loader}
	for _, match := range listedLibrary.FindAllStringSubmatch(string(output), -1) {
		libraries = append(libraries, match[1])
	}
	for _, library := range libraries {
		if _, err := root.Lstat(inside(library)); err == nil {
			continue
		}
		if err := copyInto(root, library, library); err != nil {
			return err
		}
	}
	return nil
}

// loaderOf returns the dynamic loader that a file asks for. It is empty for a static binary, and for anything but a binary.
func loaderOf(source string) string {
	file, err := elf.Open(source)
	if err != nil {
		return ""
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(segment.Open())
			return strings.TrimRight(string(name), "\x00")
		}
	}
	return ""
}

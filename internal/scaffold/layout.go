package scaffold

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/target"
)

// programsFolder is on the PATH of every image.
const programsFolder = "/usr/local/bin"

// pathSetting matches a flag or a variable that names a place in the image, such as --manifests-dir=/opt/manifests.
var pathSetting = regexp.MustCompile(`(?i)^[\w-]*(?:path|dir|folder)=(/[\w./-]+)$`)

// layOut works out what the image around a binary holds.
func (d *draft) layOut(built *target.Image, binary string, c container) {
	root, dockerfile := findProject(d.Sources[0])
	final := &stage{workdir: "/"}
	if dockerfile == "" {
		d.notef("there is no Dockerfile beside the manifests: if the program reads files from its image, give them with --folder")
	} else if read, err := readDockerfile(dockerfile); err != nil {
		d.notef("%v: if the program reads files from its image, give them with --folder", err)
	} else {
		final = read
	}
	built.At = placeOfBinary(binary, c, final)
	if len(c.Command) == 0 && len(final.entrypoint) > 1 {
		d.notef("the ENTRYPOINT has arguments, which a binary does not get: put them in the container's command, or use --archive")
	}
	if final.workdir != "/" && c.WorkingDir == "" {
		d.notef("the image's WORKDIR is %s, and a binary starts in /: if that matters, set workingDir, or use --archive", final.workdir)
	}
	for name, value := range final.env {
		if built.Env == nil {
			built.Env = map[string]string{}
		}
		built.Env[name] = literal(value)
	}
	for _, copied := range final.copies {
		switch {
		case copied.place == built.At || d.wasGiven(copied.place):
		case copied.source == "" || copied.place == "/" || built.Folders[copied.place] != "":
			const needed = "%s:%d: what is copied to %s is not one folder here: if the program needs it, give it with --folder %[3]s=PATH"
			d.notef(needed, dockerfile, copied.line, copied.place)
		default:
			built.Folders[copied.place] = d.asWritten(copied.source)
		}
	}
	d.addNamedFolders(built, c, root)
}

func (d *draft) wasGiven(place string) bool {
	return slices.ContainsFunc(d.Folders, func(folder string) bool { return strings.HasPrefix(folder, place+"=") })
}

// findProject goes up from the manifests to the nearest folder that has a Dockerfile, or is the top of a checkout.
func findProject(manifests string) (root, dockerfile string) {
	folder, _ := filepath.Abs(manifests)
	for folder != filepath.Dir(folder) {
		for _, name := range []string{"Dockerfile", "Containerfile"} {
			if exists(filepath.Join(folder, name)) {
				return folder, filepath.Join(folder, name)
			}
		}
		if exists(filepath.Join(folder, ".git")) {
			return folder, ""
		}
		folder = filepath.Dir(folder)
	}
	return "", ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// placeOfBinary returns where the container, or else the image, would look for its program.
func placeOfBinary(binary string, c container, final *stage) string {
	commands := slices.Concat(c.Command, final.entrypoint, final.command)
	if len(commands) == 0 {
		return "/" + filepath.Base(binary)
	}
	command := commands[0]
	switch {
	case path.IsAbs(command):
		return path.Clean(command)
	case strings.Contains(command, "/"):
		return path.Join(cmp.Or(c.WorkingDir, "/"), command)
	}
	return path.Join(programsFolder, command)
}

// addNamedFolders looks in the project for the places that the container's arguments and variables name.
func (d *draft) addNamedFolders(built *target.Image, c container, root string) {
	settings := slices.Concat(c.Command, c.Args)
	for _, variable := range c.Env {
		settings = append(settings, variable.Name+"="+variable.Value)
	}
	covered := []string{"/tmp", "/var/run"}
	for _, mount := range c.VolumeMounts {
		covered = append(covered, mount.MountPath)
	}
	for place := range built.Folders {
		covered = append(covered, place)
	}
	for _, setting := range settings {
		match := pathSetting.FindStringSubmatch(setting)
		if match == nil {
			continue
		}
		place := path.Clean(match[1])
		if slices.ContainsFunc(covered, func(folder string) bool { return isWithin(place, folder) || isWithin(folder, place) }) {
			continue
		}
		covered = append(covered, place)
		if root != "" && exists(filepath.Join(root, place)) {
			built.Folders[place] = d.asWritten(filepath.Join(root, place))
			continue
		}
		d.notef("the container has %s: if its image holds that, give it with --folder %s=PATH", setting, place)
	}
}

func isWithin(place, folder string) bool {
	return place == folder || strings.HasPrefix(place, strings.TrimSuffix(folder, "/")+"/")
}

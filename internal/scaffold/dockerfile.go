package scaffold

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/odhsim/odhsim/internal/manifest"
)

// A stage is what the instructions after one FROM say of an image. What RUN does is not known.
type stage struct {
	workdir             string
	entrypoint, command []string
	env                 map[string]string
	copies              []copied
}

// A copied is one file or folder that a COPY puts into a stage.
type copied struct {
	place string
	// source is its path on this machine. It is empty for what the build makes or fetches.
	source string
	line   int
}

// A dockerfile is one that is being read.
type dockerfile struct {
	// context is the folder that COPY takes its files from.
	context   string
	arguments map[string]string
	stages    map[string]*stage
	count     int
	current   *stage
}

// readDockerfile returns the last stage, which is the image.
func readDockerfile(file string) (*stage, error) {
	data, err := manifest.ReadFile(file)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	d := &dockerfile{context: filepath.Dir(file), arguments: map[string]string{}, stages: map[string]*stage{}}
	for _, next := range instructionsIn(text) {
		d.follow(next)
	}
	if d.current == nil {
		return nil, fmt.Errorf("%s has no FROM", file)
	}
	return d.current, nil
}

type instruction struct {
	keyword, rest string
	line          int
}

// instructionsIn drops comments, and joins continued lines.
func instructionsIn(text string) []instruction {
	var all []instruction
	continued := false
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		content, continues := strings.CutSuffix(line, `\`)
		if continued {
			all[len(all)-1].rest += " " + content
		} else {
			keyword, rest, _ := strings.Cut(strings.ReplaceAll(content, "\t", " "), " ")
			all = append(all, instruction{keyword: strings.ToUpper(keyword), rest: rest, line: i + 1})
		}
		continued = continues
	}
	return all
}

var word = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)

// wordsOf reads either form of an instruction's arguments, and the flags before them.
func (d *dockerfile) wordsOf(rest string) (flags map[string]string, words []string) {
	flags = map[string]string{}
	rest = strings.TrimSpace(rest)
	for strings.HasPrefix(rest, "--") {
		var flag string
		flag, rest, _ = strings.Cut(rest, " ")
		name, value, _ := strings.Cut(flag, "=")
		flags[name] = d.expand(value)
		rest = strings.TrimSpace(rest)
	}
	if json.Unmarshal([]byte(rest), &words) != nil {
		words = nil
		for _, quoted := range word.FindAllString(rest, -1) {
			words = append(words, strings.NewReplacer(`"`, "", `'`, "").Replace(quoted))
		}
	}
	for i := range words {
		words[i] = d.expand(words[i])
	}
	return flags, words
}

// expand fills in variables, with the defaults of the build's arguments.
func (d *dockerfile) expand(text string) string {
	return os.Expand(text, func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		value := d.arguments[name]
		if d.current != nil {
			value = cmp.Or(d.current.env[name], value)
		}
		return cmp.Or(value, fallback)
	})
}

func (d *dockerfile) follow(next instruction) {
	flags, words := d.wordsOf(next.rest)
	if len(words) == 0 {
		return
	}
	switch {
	case next.keyword == "FROM":
		d.beginStage(words)
	case next.keyword == "ARG":
		maps.Copy(d.arguments, assignments(words))
	case d.current == nil:
	case next.keyword == "ENV":
		d.setEnv(words)
	case next.keyword == "WORKDIR":
		d.current.workdir = d.current.absolute(words[0])
	case next.keyword == "ENTRYPOINT":
		d.current.entrypoint = words
	case next.keyword == "CMD":
		d.current.command = words
	case next.keyword == "COPY", next.keyword == "ADD":
		d.copy(flags["--from"], words, next.line)
	}
}

func (d *dockerfile) beginStage(words []string) {
	begun := &stage{workdir: "/", env: map[string]string{}}
	if base := d.stages[strings.ToLower(words[0])]; base != nil {
		*begun = *base
		begun.env = maps.Clone(base.env)
		begun.copies = slices.Clone(base.copies)
	}
	d.stages[fmt.Sprint(d.count)] = begun
	d.count++
	if len(words) == 3 {
		d.stages[strings.ToLower(words[2])] = begun
	}
	d.current = begun
}

func assignments(words []string) map[string]string {
	values := map[string]string{}
	for _, assignment := range words {
		name, value, assigns := strings.Cut(assignment, "=")
		if assigns {
			values[name] = value
		}
	}
	return values
}

func (d *dockerfile) setEnv(words []string) {
	values := assignments(words)
	if !strings.Contains(words[0], "=") {
		values = map[string]string{words[0]: strings.Join(words[1:], " ")}
	}
	// A PATH is built on that of the base image, which is not known.
	delete(values, "PATH")
	maps.Copy(d.current.env, values)
}

func (s *stage) absolute(place string) string {
	if path.IsAbs(place) {
		return path.Clean(place)
	}
	return path.Join(s.workdir, place)
}

func (d *dockerfile) copy(from string, words []string, line int) {
	written := words[len(words)-1]
	destination := d.current.absolute(written)
	intoFolder := len(words) > 2 || strings.HasSuffix(written, "/") || path.Base(written) == "."
	for _, pattern := range words[:len(words)-1] {
		sources := d.find(from, pattern)
		if len(sources) == 0 {
			sources = []string{""}
		}
		for _, source := range sources {
			entry := copied{place: destination, source: source, line: line}
			// Of a folder, it is the content that is copied.
			if intoFolder && !isFolder(source) && !strings.HasSuffix(pattern, "/") {
				entry.place = path.Join(destination, path.Base(cmp.Or(source, pattern)))
			}
			d.current.copies = append(d.current.copies, entry)
		}
	}
}

// find returns the files of this machine that a source of COPY stands for, also where they come by way of an earlier stage.
func (d *dockerfile) find(from, pattern string) []string {
	if from == "" {
		return glob(d.context, pattern)
	}
	earlier := d.stages[strings.ToLower(from)]
	if earlier == nil {
		return nil
	}
	pattern = path.Join("/", pattern)
	for _, entry := range slices.Backward(earlier.copies) {
		if entry.source == "" || !isWithin(pattern, entry.place) {
			continue
		}
		matches := glob(entry.source, strings.TrimPrefix(pattern, entry.place))
		if len(matches) > 0 {
			return matches
		}
	}
	return nil
}

// glob matches nothing outside of base, which may be a file.
func glob(base, pattern string) []string {
	pattern = strings.TrimPrefix(path.Join("/", pattern), "/")
	if pattern == "" {
		return []string{base}
	}
	// A pattern that is not valid matches nothing.
	matches, _ := fs.Glob(os.DirFS(base), pattern)
	for i, match := range matches {
		matches[i] = filepath.Join(base, match)
	}
	return matches
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

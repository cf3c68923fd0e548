package reports

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// The files of an output folder.
const (
	ResultFile      = "result.json"
	CertificateFile = "certificate.yaml"
	SignatureFile   = CertificateFile + SignatureSuffix
	LogFile         = "target.log"

	previousFile     = "previous-result.json"
	junitFile        = "junit.xml"
	htmlFile         = "report.html"
	markdownFile     = "summary.md"
	cucumberFile     = "cucumber.json"
	benchFile        = "bench.txt"
	benchAgainstFile = "bench-against.txt"
)

// SignatureSuffix is added to the name of a certificate to give that of its signature.
const SignatureSuffix = ".minisig"

// The first lines of the files that other packages write.
const (
	LogHeading        = "# The target's log, kept by odhsim"
	ReproducerHeading = "Feature: A finding of odhsim fuzz"
)

// A fixedFile is one of the files that have a fixed name.
type fixedFile struct {
	name string
	// commands are those that write it; nil means all.
	commands []string
	// opening matches the start of the file as odhsim writes it. Going by content needs no record of what was written,
	// which a copy of the folder could lose.
	opening *regexp.Regexp
}

var (
	resultOpening      = regexp.MustCompile(`^\{\s*"version": ?\d+,\s*"command": ?"\w*",\s*"odhsim":`)
	certificateOpening = regexp.MustCompile(`^about: ['"]?This (is a self-test of odhsim|report is self-issued: whoever ran odhsim)`)
	patchOpening       = regexp.MustCompile(`^` + patchHeading)
	benchOpening       = regexp.MustCompile(`^pkg: odhsim\n`)
)

var fixedFiles = []fixedFile{
	{ResultFile, nil, resultOpening},
	{previousFile, nil, resultOpening},
	{junitFile, nil, regexp.MustCompile(`^<\?xml [^>]*>\s*<testsuites name="odhsim `)},
	{htmlFile, nil, regexp.MustCompile(`(?s)^<!doctype html>.*<title>[\w ]+: odhsim \w* on `)},
	{markdownFile, nil, regexp.MustCompile(`^## [\w ]+: odhsim \w* on `)},
	{LogFile, nil, regexp.MustCompile(`^` + LogHeading)},
	{cucumberFile, []string{"run", "certify"}, nil},
	{benchFile, []string{"bench", "certify"}, benchOpening},
	{benchAgainstFile, []string{"bench", "certify"}, benchOpening},
	{BeforePatchFile, []string{"upgrade"}, patchOpening},
	{AfterPatchFile, []string{"upgrade"}, patchOpening},
	{CertificateFile, []string{"certify"}, certificateOpening},
	{SignatureFile, []string{"certify"}, regexp.MustCompile(`^untrusted comment: signature from private key: `)},
}

// openingBytes is enough for every format's opening.
const openingBytes = 1024

// owns reports whether odhsim wrote a file of the folder.
func (f Folder) owns(name string) bool {
	info, err := os.Lstat(f.path(name))
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	opening := f.opening(name)
	switch {
	case name == cucumberFile:
		return f.cucumberFitsResult()
	case name == LogFile && info.Mode().Perm() == 0o600 && f.owns(ResultFile):
		// A log that was stored before logs had a heading is known by being private, and beside a result.
		return true
	case filepath.Ext(name) == ".feature":
		return bytes.HasPrefix(opening, []byte(ReproducerHeading))
	}
	return slices.ContainsFunc(fixedFiles, func(file fixedFile) bool { return file.name == name && file.opening.Match(opening) })
}

func (f Folder) opening(name string) []byte {
	file, err := os.Open(f.path(name))
	if err != nil {
		return nil
	}
	defer file.Close()
	opening, _ := io.ReadAll(io.LimitReader(file, openingBytes))
	return opening
}

// cucumberFitsResult goes by the result beside the file, since Cucumber's format has no place for who wrote it.
func (f Folder) cucumberFitsResult() bool {
	result, err := Load(string(f))
	if err != nil {
		return false
	}
	data, err := os.ReadFile(f.path(cucumberFile))
	if err != nil {
		return false
	}
	var features []cucumberNode
	err = json.Unmarshal(data, &features)
	if err != nil {
		return false
	}
	for _, feature := range features {
		inFeature := func(c Case) bool { return c.Suite == feature.Name && c.File == feature.URI }
		if !slices.ContainsFunc(result.Cases, inFeature) {
			return false
		}
	}
	return len(features) > 0
}

package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

var (
	unknownField = regexp.MustCompile(`field (.*) not found in type .*`)
	wrongType    = regexp.MustCompile("cannot unmarshal !!(\\w+) ?(`.*`)? into (.*)")
)

// DecodeConfig reads one of odhsim's own files into out, by its yaml tags. The file must say that it has the
// given format version, and hold no field that out lacks.
func DecodeConfig(file string, data []byte, version int, out any) (Document, error) {
	text, err := decodeText(file, data)
	if err != nil {
		return Document{}, err
	}
	document, err := outlineConfig(file, data, text)
	if err != nil {
		return Document{}, err
	}
	_, stated := child(document.outline, "version")
	if stated == nil {
		return document, document.Errorf(nil, `the format version is missing: add "version: %d"`, version)
	}
	if stated.Value != strconv.Itoa(version) {
		const unknownVersion = "format version %q is not one that this odhsim reads: it reads %d"
		return document, document.Errorf([]string{"version"}, unknownVersion, stated.Value, version)
	}
	return document, decodeStrictly(file, text, out)
}

// outlineConfig takes the file as plain YAML, since kubectl never reads it.
func outlineConfig(file string, data, text []byte) (Document, error) {
	whole := section{text: text, firstLine: 1}
	limits := newInspector(file)
	limits.notUTF8 = lostInDecoding(data, text)
	outlines, fault := outlineYAML(whole, limits)
	if fault != nil {
		cause := likelyCause(whole, fault)
		if cause != nil {
			return Document{}, cause
		}
		return Document{}, fault
	}
	if len(outlines) != 1 {
		return Document{}, &Error{File: file, Message: fmt.Sprintf("expected one YAML document, found %d", len(outlines))}
	}
	return Document{File: file, outline: outlines[0]}, nil
}

// decodeStrictly parses the text again, since only a decoder can refuse unknown fields.
func decodeStrictly(file string, text []byte, out any) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	// Empty documents leave out as it is.
	var err error
	for err == nil {
		err = decoder.Decode(out)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	message := err.Error()
	typeError, isTypeError := errors.AsType[*yaml.TypeError](err)
	if isTypeError {
		message = unknownField.ReplaceAllString(typeError.Errors[0], `unknown field "$1"`)
		message = wrongType.ReplaceAllString(message, "expected $3, found $1 $2")
	}
	line, message := splitMessage(message)
	return &Error{File: file, Line: line, Message: message}
}

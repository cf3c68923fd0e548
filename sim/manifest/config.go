package manifest

import (
	"bytes"
	"errors"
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
	documents, err := Documents(file, data)
	if err != nil {
		return Document{}, err
	}
	if len(documents) != 1 {
		return Document{}, &Error{File: file, Message: "expected one YAML document, found " + strconv.Itoa(len(documents))}
	}
	document := documents[0]
	if _, stated := child(document.root, "version"); stated == nil {
		return document, document.Errorf(nil, `the format version is missing: add "version: %d"`, version)
	} else if stated.Value != strconv.Itoa(version) {
		return document, document.Errorf([]string{"version"}, "format version %q is not one that this odhsim reads: it reads %d", stated.Value, version)
	}
	// Only a decoder can refuse unknown fields. Empty documents leave out as it is.
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	for err == nil {
		err = decoder.Decode(out)
	}
	if errors.Is(err, io.EOF) {
		return document, nil
	}
	message := err.Error()
	if typeError := new(yaml.TypeError); errors.As(err, &typeError) {
		message = unknownField.ReplaceAllString(typeError.Errors[0], `unknown field "$1"`)
		message = wrongType.ReplaceAllString(message, "expected $3, found $1 $2")
	}
	return document, located(file, message)
}

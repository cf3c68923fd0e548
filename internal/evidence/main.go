// Command evidence keeps the results of runs on the real programs, and writes the manual's table of them.
//
//	go run ./internal/evidence record -program NAME -scope TEXT RESULT... > docs/evidence/FILE.json
//	go run ./internal/evidence table docs/evidence docs/reference
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/odhsim/odhsim/internal/reports"
)

func main() {
	log.SetFlags(0)
	err := run(os.Args[1:], os.Stdout)
	if err != nil {
		log.Fatal("evidence: ", err)
	}
}

func run(args []string, out io.Writer) error {
	switch {
	case len(args) > 0 && args[0] == "record":
		return printRecord(args[1:], out)
	case len(args) == 3 && args[0] == "table":
		return saveTable(args[1], args[2])
	}
	return errors.New("usage: evidence record FLAGS RESULT... | evidence table RECORDS FOLDER")
}

func printRecord(args []string, out io.Writer) error {
	var about description
	flags := flag.NewFlagSet("record", flag.ContinueOnError)
	flags.StringVar(&about.program, "program", "", "the `name` and version of the program that ran")
	flags.StringVar(&about.scope, "scope", "", "what was run, in a few `words`")
	flags.StringVar(&about.release, "release", "", "the `version` to list it under; by default the target's")
	flags.Func("outdated", "the `ID` of a scenario that no longer applies to this program; may be repeated", func(id string) error {
		about.outdated = append(about.outdated, id)
		return nil
	})
	err := flags.Parse(args)
	if err != nil {
		return err
	}
	if about.program == "" || about.scope == "" || flags.NArg() == 0 {
		return errors.New("a record needs -program, -scope and at least one result")
	}
	var results []*reports.Result
	for _, path := range flags.Args() {
		result, err := reports.Load(path)
		if err != nil {
			return fmt.Errorf("reading a result: %w", err)
		}
		results = append(results, result)
	}
	made, err := newRecord(about, results)
	if err != nil {
		return fmt.Errorf("making the record: %w", err)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", " ")
	return encoder.Encode(made)
}

func saveTable(from, to string) error {
	records, err := loadRecords(from)
	if err != nil {
		return fmt.Errorf("reading the records: %w", err)
	}
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, table(records))
		return err
	}
	return reports.Save(to, reports.File{Name: "real-runs.md", Write: write})
}

// Command module is the program that the tests run in pods. Its first argument says what it does.
package main

import (
	"fmt"
	"log"
	"os"
)

var commands = map[string]func(args []string) error{
	// serve answers probes and webhooks until it is told to stop.
	"serve": serve,
	// operate is a module's operator.
	"operate": operate,
	// write takes a path and a text.
	"write": func(args []string) error { return os.WriteFile(args[0], []byte(args[1]), 0o644) },
	// find fails unless a path exists.
	"find": func(args []string) error {
		_, err := os.Stat(args[0])
		return err
	},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		log.Fatal(fmt.Sprint("no such command: ", os.Args[1:]))
	}
	if err := commands[os.Args[1]](os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

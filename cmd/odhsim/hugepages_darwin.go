package main

// askForHugePages has nothing to ask of macOS.
func askForHugePages() {}

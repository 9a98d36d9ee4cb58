// Command janitor reaps what dead agent runs leave behind, and reports the rest.
package main

import (
	"os"

	"github.com/janitor/janitor/internal/cli"
)

func main() { os.Exit(cli.Main()) }

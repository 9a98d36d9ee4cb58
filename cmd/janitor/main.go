// Command janitor reaps what dead agent runs leave behind, and reports the rest.
//
// The runtime is spared what a process of two milliseconds cannot use: reading
// its cgroup's CPU limit, watching that, and naming its memory maps.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
//go:debug decoratemappings=0
package main

import (
	"os"

	"github.com/janitor/janitor/internal/cli"
)

func main() { os.Exit(cli.Main()) }

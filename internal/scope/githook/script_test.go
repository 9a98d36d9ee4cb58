package githook

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// FuzzCallOf shows that no earlier hook's text can add a command to the guard.
func FuzzCallOf(f *testing.F) {
	f.Add("#!/usr/bin/env sh -e\n. \"$(dirname \"$0\")/h\"\n")
	f.Add("#!/bin/bash ';x' $(y) #\n${0}")
	f.Fuzz(func(t *testing.T, content string) {
		call := callOf(content)
		file, err := syntax.NewParser().Parse(strings.NewReader(strings.ToValidUTF8(call, "_")), "")
		if err != nil || len(file.Stmts) != 1 {
			t.Fatalf("%q is called as %q: %v", content, call, err)
		}
		if command, plain := file.Stmts[0].Cmd.(*syntax.CallExpr); !plain || len(command.Assigns) > 0 {
			t.Errorf("%q is called as %q", content, call)
		}
	})
}

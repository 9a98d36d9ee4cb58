// Command dist writes janitor's manual pages and shell completions under a
// directory laid out like /usr/share. It is a step of `make dist`.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/janitor/janitor/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: dist SHARE_DIR")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(share string) error {
	root := cli.Root()
	for dir, generate := range map[string]func(dir string) error{
		"bash-completion/completions": func(dir string) error { return root.GenBashCompletionFileV2(dir+"/janitor", true) },
		"zsh/vendor-completions":      func(dir string) error { return root.GenZshCompletionFile(dir + "/_janitor") },
		"fish/vendor_completions.d":   func(dir string) error { return root.GenFishCompletionFile(dir+"/janitor.fish", true) },
		"man/man1":                    writeManual,
	} {
		dir = filepath.Join(share, dir)
		if err := errors.Join(os.MkdirAll(dir, 0o755), generate(dir)); err != nil {
			return err
		}
	}
	return nil
}

func writeManual(dir string) error {
	root := cli.Root()
	asMarkdown(root)
	return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "janitor", Manual: "User Commands"}, dir)
}

// asMarkdown escapes help text, which the generator reads as Markdown.
func asMarkdown(cmd *cobra.Command) {
	cmd.Long = strings.NewReplacer("<", `\<`, "*", `\*`).Replace(cmd.Long)
	for _, sub := range cmd.Commands() {
		asMarkdown(sub)
	}
}

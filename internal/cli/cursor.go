package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/cursor"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/leftovers/cursors"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/fsx"
)

func (a *app) cursorCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "cursor",
		Short: "Keep an agent's place on a message bus between polls",
		Long: `A wait cursor is a file that holds an agent's place on a message bus, so that no
message is lost between two polls. There is one for each pipeline, role and set of
message types, in $EGG_WAIT_CURSOR_DIR or else /tmp.`,
		Example: `  janitor cursor wait --for REVIEW --loop -- bus wait --for REVIEW --json
  janitor cursor get --for REVIEW --role coder`,
	},
		a.keyedCommand("path", "Print the path of a cursor", nil, a.cursorPath),
		a.keyedCommand("get", "Print a cursor, or nothing if there is no usable one", nil, a.cursorGet),
		a.keyedCommand("set", "Store a cursor; an empty or null VALUE changes nothing", []string{"VALUE"}, a.cursorSet),
		a.keyedCommand("clear", "Remove a cursor, so that the next poll starts from the tip", nil,
			func(key cursor.Key, _ []string) error { return key.Clear() }),
		a.cursorWaitCommand(),
	)
}

// keyedCommand is a command that does one thing to the cursor that its flags name.
func (a *app) keyedCommand(name, short string, params []string, do func(cursor.Key, []string) error) *cobra.Command {
	cmd := &cobra.Command{
		Use:     strings.Join(slices.Concat([]string{name}, params, []string{"--for TYPE..."}), " "),
		Short:   short,
		Example: "  janitor cursor " + strings.Join(slices.Concat([]string{name}, params), " ") + " --for REVIEW --role coder",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > len(params) {
				return fmt.Errorf("%q is an argument too many. For several types, repeat --for", args[len(args)-1])
			}
			return exactly(params...)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	readKey := a.cursorFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		key, err := readKey()
		if err != nil {
			return err
		}
		return cursorFault(do(key, args))
	}
	return cmd
}

func (a *app) cursorPath(key cursor.Key, _ []string) error {
	path, err := key.Path()
	if err == nil {
		_, err = fmt.Fprintln(a.stdout, path)
	}
	return err
}

func (a *app) cursorGet(key cursor.Key, _ []string) error {
	token, err := key.Get()
	switch {
	case errors.Is(err, cursor.ErrUnusable):
		a.warn(err.Error() + ". Replace it with janitor cursor set, or remove it with janitor cursor clear")
		return nil
	case errors.Is(err, cursor.ErrNoRole):
		a.warn(cursorFault(err).Error())
		return nil
	case token != "":
		_, err = fmt.Fprintln(a.stdout, token)
	}
	return err
}

func (a *app) cursorSet(key cursor.Key, args []string) error {
	// "null" is what `jq -r` makes of a reply that has no cursor.
	if value := strings.TrimSpace(args[0]); value != "" && value != "null" {
		return key.Set(value)
	}
	_, err := key.Path()
	if err == nil {
		a.warn("the value is empty or null, so the cursor stays as it was. To remove it: janitor cursor clear")
	}
	return err
}

// cursorFault marks the errors that are the caller's.
func cursorFault(err error) error {
	switch {
	case errors.Is(err, cursor.ErrNoRole):
		return fault.Usage("%w, and so no cursor: set EGG_AGENT_ROLE or pass --role", err)
	case errors.Is(err, cursor.ErrInvalid):
		return fault.Usage("%w", err)
	}
	return err
}

// cursorFlags adds the flags that name a cursor, and returns a function that reads them.
func (a *app) cursorFlags(cmd *cobra.Command) func() (cursor.Key, error) {
	var given cursor.Key
	var scheme string
	flags := cmd.Flags()
	flags.StringArrayVar(&given.Types, "for", nil, "a message `TYPE` that is waited for (may be repeated)")
	flags.StringVar(&given.From, "from", "", "the only sender, a `ROLE`, that is waited for")
	flags.StringVar(&given.Pipeline, "pipeline", "", "the pipeline's `ID` (default $EGG_PIPELINE_ID, or no-pipeline)")
	flags.StringVar(&given.Role, "role", "", "the `ROLE` that waits (default $EGG_AGENT_ROLE)")
	choiceFlag(cmd, &scheme, "scheme", "the `SCHEME` that names the file (default: the setting cursors.scheme)", "1", "2")
	flags.StringArrayVar(&given.Producers, "from-producer", nil, "scheme 2: the allowed senders, a comma list of `ROLES` (default $EGG_WAIT_PRODUCER_ALLOWLIST)")
	flags.StringVar(&given.Slice, "slice", "", "scheme 2: the slice's `ID` (default $EGG_SLICE_ID)")
	_ = cmd.MarkFlagRequired("for")

	return func() (cursor.Key, error) {
		key := cursor.FromEnv(given.Types...)
		key.From = given.From
		if slices.Contains(key.Types, "") {
			return key, fault.Usage("--for is empty: give it a message type")
		}
		var err error
		if key.Scheme, err = a.cursorScheme(scheme); err != nil {
			return key, err
		}
		if key.Scheme == 1 && (flags.Changed("slice") || flags.Changed("from-producer")) {
			return key, fault.Usage("--slice and --from-producer count only in scheme 2: add --scheme 2, or set cursors.scheme = 2")
		}
		if flags.Changed("from-producer") {
			key.Producers = given.Producers
		}
		for _, f := range []struct {
			name, value string
			field       *string
		}{{"pipeline", given.Pipeline, &key.Pipeline}, {"role", given.Role, &key.Role}, {"slice", given.Slice, &key.Slice}} {
			if f.value != "" {
				*f.field = f.value
			} else if flags.Changed(f.name) {
				// An unset shell variable must not come to mean someone else's cursor.
				return key, fault.Usage("--%s is empty: give it a value, or leave it out", f.name)
			}
		}
		a.warnOfOtherScheme(key)
		return key, nil
	}
}

// cursorScheme is the flag's value, or else the setting's.
func (a *app) cursorScheme(flag string) (int, error) {
	if flag != "" {
		return strconv.Atoi(flag)
	}
	settings, err := sweep.LoadConfig(a.configFile)
	if err != nil {
		return 0, err
	}
	return cursors.Section.In(settings).Scheme, nil
}

// warnOfOtherScheme notices that another program keeps this cursor under the other name.
func (a *app) warnOfOtherScheme(key cursor.Key) {
	existing := func(k cursor.Key) string {
		path, _ := k.Path() // The command says what is wrong with the key.
		if _, err := fsx.Lstat(path); err != nil {
			return ""
		}
		return path
	}
	other := key
	other.Scheme = key.Scheme%2 + 1
	if path := existing(other); key.Scheme != 0 && path != "" && existing(key) == "" {
		a.warn(fmt.Sprintf("there is no cursor of scheme %d, but %s is one of scheme %d. To share it with whatever wrote it, set cursors.scheme = %[3]d",
			key.Scheme, path, other.Scheme))
	}
}

package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
)

// choice is a flag with a fixed set of values.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "string" }

func (c choice[T]) Set(s string) error {
	if !slices.Contains(c.allowed, s) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = T(s)
	return nil
}

// choiceFlag adds a flag whose default is what value holds now.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, allowed ...T) {
	c := choice[T]{value: value}
	for _, v := range allowed {
		c.allowed = append(c.allowed, string(v))
	}
	cmd.Flags().Var(c, name, usage+": "+strings.Join(c.allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.allowed, cobra.ShellCompDirectiveNoFileComp))
}

// durationFlag is a positive duration that may be written in days.
type durationFlag struct{ time.Duration }

func (d *durationFlag) Type() string { return "duration" }

func (d *durationFlag) String() string {
	if d.Duration == 0 {
		return ""
	}
	return human.Duration(d.Duration)
}

func (d *durationFlag) Set(s string) (err error) {
	d.Duration, err = human.ParseDuration(s)
	return err
}

// sweepNumbers reads arguments that name sweeps.
func sweepNumbers(args []string) ([]int, error) {
	numbers := make([]int, len(args))
	for i, arg := range args {
		var err error
		if numbers[i], err = strconv.Atoi(arg); err != nil || numbers[i] <= 0 {
			return nil, fault.Usage("%q is not the number of a sweep: see janitor log", arg)
		}
	}
	return numbers, nil
}

// exactly requires the named arguments, and says which when they are not there.
func exactly(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != len(names) {
			return fmt.Errorf("%s takes %s, and got %s", cmd.Name(), strings.Join(names, " "), human.Count(len(args), "argument"))
		}
		return nil
	}
}

// decimalFlag is a positive number. The usual integer flag would read 010 as eight.
type decimalFlag struct{ value *int }

func (d decimalFlag) Type() string   { return "int" }
func (d decimalFlag) String() string { return strconv.Itoa(*d.value) }

func (d decimalFlag) Set(s string) (err error) {
	if *d.value, err = strconv.Atoi(s); err != nil || *d.value <= 0 {
		return errors.New("give a whole number, 1 or more")
	}
	return nil
}

type sizeFlag int64

func (s *sizeFlag) Type() string { return "size" }

func (s *sizeFlag) String() string {
	if *s == 0 {
		return ""
	}
	return human.Size(int64(*s))
}

func (s *sizeFlag) Set(text string) error {
	bytes, err := human.ParseSize(text)
	*s = sizeFlag(bytes)
	return err
}

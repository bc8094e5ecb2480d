package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/internal/lib/text"
)

// takes accepts exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != len(names) {
			return fmt.Errorf("`%s` takes %s, and got %s", cmd.CommandPath(), strings.Join(names, " "), text.Count(len(args), "argument"))
		}
		return nil
	}
}

// argumentsIn returns the names of the arguments in a command's use, such as "share NAME PERSON".
func argumentsIn(use string) []string { return strings.Fields(use)[1:] }

// oneOf completes a flag with its values.
func oneOf(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// flagGiven returns a flag's value if it was given, and else nil.
func flagGiven[T any](cmd *cobra.Command, flag string, value T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return &value
}

// flagOn reports whether the command has a switch of that name, and it is on.
func flagOn(cmd *cobra.Command, name string) bool {
	flag := cmd.Flags().Lookup(name)
	return flag != nil && flag.Value.String() == "true"
}

// trimmed reads "a, b," as a and b. It keeps an empty list apart from nil, which stands for a flag that was left out.
func trimmed(items []string) []string {
	if items == nil {
		return nil
	}
	return append([]string{}, strings.Fields(strings.Join(items, " "))...)
}

// overlay sets those fields of a stored value whose flags were given. Define must be the function that added the
// command's flags: overlay uses it again, to bind a second set of them to the stored value.
func overlay[T any](s session, stored *T, define func(*pflag.FlagSet, *T)) error {
	bound := pflag.NewFlagSet("", pflag.ContinueOnError)
	define(bound, stored)
	var fields []*pflag.Flag
	bound.VisitAll(func(field *pflag.Flag) { fields = append(fields, field) })

	for _, field := range fields {
		given := s.Flags().Lookup(field.Name)
		if !given.Changed {
			continue
		}
		if err := copyFlag(field.Value, given.Value); err != nil {
			return fmt.Errorf("applying --%s: %w", field.Name, err)
		}
	}
	return nil
}

func copyFlag(to, from pflag.Value) error {
	if items, isList := from.(pflag.SliceValue); isList {
		return to.(pflag.SliceValue).Replace(append([]string{}, items.GetSlice()...))
	}
	return to.Set(from.String())
}

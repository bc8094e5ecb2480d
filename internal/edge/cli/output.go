package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"remit/internal/edge/cli/exit"
	"remit/internal/lib/text"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// A style is a terminal's code for a colour.
type style string

const (
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// on returns s in the style, if the file is a terminal that wants colour.
func (st style) on(f *os.File, s string) string {
	if st == "" || !takesCodes(f) {
		return s
	}
	return "\x1b[" + string(st) + "m" + s + "\x1b[0m"
}

func takesCodes(f *os.File) bool {
	return isTerminal(f) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// eraseLine returns the code that clears the line under the cursor, if the file takes it.
func eraseLine(f *os.File) string {
	if !takesCodes(f) {
		return ""
	}
	return "\r\x1b[K"
}

func addJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func wantsJSON(cmd *cobra.Command) bool { return flagOn(cmd, "json") }

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// report prints the value as JSON, or else the sentence.
func report[T any](cmd *cobra.Command, value T, sentence string) error {
	if wantsJSON(cmd) {
		return printJSON(cmd.OutOrStdout(), value)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), text.Visible(sentence))
	return err
}

// reportWith is report for a command that ends with that code. A failure to print counts for more than the code.
func reportWith[T any](cmd *cobra.Command, status exit.Status, value T, sentence string) error {
	if err := report(cmd, value, sentence); err != nil {
		return err
	}
	if status == exit.Done {
		return nil
	}
	return status
}

// A table is a listing for people.
type table[T any] struct {
	heading string // its columns, with tabs between them
	empty   string // what is printed in place of a table without rows
	row     func(T) []string
}

func (t table[T]) print(cmd *cobra.Command, items []T) error {
	if wantsJSON(cmd) || len(items) == 0 {
		return report(cmd, append([]T{}, items...), t.empty)
	}
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, t.heading)
	for _, item := range items {
		cells := t.row(item)
		for i := range cells {
			cells[i] = text.Line(cells[i])
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	return w.Flush()
}

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }

// joinGiven joins those of the parts that are not empty.
func joinGiven(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

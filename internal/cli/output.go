package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
)

// JSONFlag adds --json.
func JSONFlag(cmd *cobra.Command) *bool {
	return cmd.PersistentFlags().Bool("json", false, "print JSON")
}

// Report prints a value as JSON, or else has it described. Tabs in the description make columns.
func Report[T any](cmd *cobra.Command, asJSON bool, value T, describe func(io.Writer)) error {
	if asJSON {
		return PrintJSON(cmd.OutOrStdout(), value)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	describe(table)
	return table.Flush()
}

// PrintJSON prints a value as indented JSON.
func PrintJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Plain makes someone's text safe for one cell of a terminal's table.
func Plain(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
	}
	return b.String()
}

package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/internal/model/config"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a Config, for editors",
		Args:  cobra.NoArgs,
		RunE: action(func(context.Context, []string) error {
			_, err := fmt.Fprint(a.stdout, config.Schema)
			return err
		}),
	}
}

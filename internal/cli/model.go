package cli

import (
	"errors"
	"net/http"

	"github.com/spf13/cobra"

	"remit/internal/wire"
)

func modelCommand() *cobra.Command {
	list := addJSON(&cobra.Command{
		Use: "list", Short: "Ask each provider for its models, and show what a million tokens cost", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			models, failed := modelsOf(s)
			if len(models) == 0 && failed != nil {
				return failed
			}
			const none = "No provider is set up. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or OPENAI_BASE_URL, or add one under Settings."
			return errors.Join(failed, table[wire.Model]{"MODEL\tINPUT\tOUTPUT\t", none, func(m wire.Model) []string {
				input, output := "no price", ""
				if p := m.Price; p != nil {
					input, output = p.Input+" "+p.Currency, p.Output+" "+p.Currency
				}
				return []string{m.Name, input, output, map[bool]string{true: "default"}[m.Default]}
			}}.print(s.Command, models))
		}),
	})
	use := &cobra.Command{
		Use: "use PROVIDER/MODEL", Short: "Set the default model", Args: takes("PROVIDER/MODEL"), ValidArgsFunction: modelNames,
		RunE: connected(func(s session, args []string) error {
			_, err := send[wire.Settings](s, http.MethodPatch, wire.SettingsChange{DefaultModel: &args[0]}, "/settings")
			return err
		}),
	}
	return group("model", "The models that agents can use, and their prices", list, use, priceModel(), listPrices())
}

// modelsOf returns the models of the providers that answer, and the failures of the others.
func modelsOf(s session) (models []wire.Model, failed error) {
	if err := s.offerProviders(); err != nil {
		return nil, err
	}
	providers, failed := get[wire.List[wire.Provider]](s, "/providers")
	for _, p := range providers.Items {
		offered, err := get[wire.List[wire.Model]](s, "/providers/%s/models", p.Name)
		models, failed = append(models, offered.Items...), errors.Join(failed, err)
	}
	return models, failed
}

var modelNames = completeFrom(func(s session) (names []string) {
	models, _ := modelsOf(s)
	for _, m := range models {
		names = append(names, m.Name)
	}
	return names
})

package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/model"
	"remit/internal/lib/text"
)

func modelCommand() *cobra.Command {
	list := addJSON(&cobra.Command{
		Use:   "list",
		Short: "Ask each provider for its models, and show what a million tokens cost",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			models, failed := modelsOf(s)
			if len(models) == 0 && failed != nil {
				return failed
			}
			return errors.Join(failed, modelTable.print(s.Command, models))
		}),
	})
	use := &cobra.Command{
		Use:               "use PROVIDER/MODEL",
		Short:             "Set the default model",
		Args:              takes("PROVIDER/MODEL"),
		ValidArgsFunction: modelNames,
		RunE: connected(func(s session, args []string) error {
			_, err := call(s, route.ChangeSettings, route.Body(wire.SettingsChange{DefaultModel: &args[0]}))
			if err != nil {
				return err
			}
			warnIfUnlisted(s, args[0])
			return nil
		}),
	}
	effort := &cobra.Command{
		Use:       "effort EFFORT",
		Short:     "Set how hard models reason: " + strings.Join(efforts, ", "),
		Args:      takes("EFFORT"),
		ValidArgs: efforts,
		RunE: connected(func(s session, args []string) error {
			_, err := call(s, route.ChangeSettings, route.Body(wire.SettingsChange{Effort: &args[0]}))
			return err
		}),
	}
	return group("model", "The models that agents can use, and their prices", list, use, effort, priceModel(), listPrices())
}

// warnIfUnlisted points out a likely typo. It is no error, since providers also take names that they do not list.
func warnIfUnlisted(s session, name string) {
	providerName, _, _ := strings.Cut(name, "/")
	listed, err := listAll(s, route.ListProviderModels, route.ListingByID{ID: providerName})
	if err == nil && !slices.ContainsFunc(listed, func(m wire.Model) bool { return m.Name == name }) {
		s.PrintErrf("%s does not list this model, so check its name against `remit model list`.\n", text.Line(providerName))
	}
}

var efforts = effortNames()

func effortNames() []string {
	var names []string
	for _, effort := range model.Efforts {
		names = append(names, string(effort))
	}
	return append(names, "default")
}

var modelTable = table[wire.Model]{
	heading: "MODEL\tINPUT\tOUTPUT\tCONTEXT\t",
	empty: "No provider is set up. Set a key, such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, " +
		"or add one under Settings.",
	row: modelRow,
}

func modelRow(m wire.Model) []string {
	input := "no price"
	var output, context, mark string
	if p := m.Price; p != nil {
		input, output = p.Input+" "+p.Currency, p.Output+" "+p.Currency
	}
	if m.ContextTokens > 0 {
		context = strconv.Itoa(m.ContextTokens)
	}
	if m.Default {
		mark = "default"
	}
	return []string{m.Name, input, output, context, mark}
}

// modelsOf returns the models of the providers that answer, and the failures of the others.
func modelsOf(s session) ([]wire.Model, error) {
	if err := s.offerProviders(); err != nil {
		return nil, err
	}
	providers, err := listAll(s, route.ListProviders, route.Listing{})
	if err != nil {
		return nil, err
	}
	var models []wire.Model
	var failures []error
	for _, p := range providers {
		offered, err := listAll(s, route.ListProviderModels, route.ListingByID{ID: p.Name})
		if err != nil {
			failures = append(failures, err)
			continue
		}
		models = append(models, offered...)
	}
	return models, errors.Join(failures...)
}

var modelNames = completeFrom(modelsOf, func(m wire.Model) string { return m.Name })

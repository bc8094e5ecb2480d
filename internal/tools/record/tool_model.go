package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/ledger"
	"remit/internal/account/provider"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/model"
	"remit/internal/lib/money"
	"remit/internal/work/tool"
)

type translateArgs struct {
	Draft
	Language string `json:"language"`
	Model    string `json:"model,omitempty" jsonschema:"PROVIDER/MODEL, to have it translate at a price"`
}

type generateArgs struct {
	inDraft `json:"-"`
	Model   string `json:"model,omitempty" jsonschema:"PROVIDER/MODEL; leave it out to list the models and their prices"`
	Name    string `json:"name,omitempty" jsonschema:"of the new document"`
	Prompt  string `json:"prompt,omitempty" jsonschema:"all that the model needs to know; it sees nothing else"`
}

// replyTokens caps what a model writes, and so its price.
const replyTokens = 8000

func (rs *Records) modelTools() []tool.Tool {
	return []tool.Tool{
		define(rs, "translate", "Creates a document's linked translation in the draft. Without a model it is empty and free: fill it with write_document.", tool.Annotations{}, translate),
		define(rs, "generate", "Without a model, lists the models and their prices. With one, has that model write a new draft document, at a price.", tool.Annotations{}, generate),
	}
}

func translate(ctx context.Context, j job, a translateArgs) (tool.Plan, error) {
	original, err := j.open(ctx, a.Name, policy.Dev, Document)
	if err == nil {
		a.Language, err = cleanName(a.Language, "a language")
	}
	if err != nil {
		return tool.Plan{}, err
	}
	c, err := j.fresh(ctx, Document, original.Content.Name+" ("+a.Language+")")
	c.after.Original = original.Record.ID
	c.after.Language = a.Language
	c.summary = "Created as a translation"
	if err != nil || a.Model == "" {
		return j.planned(ctx, "Translate into", policy.Change, c, err)
	}
	return j.written(ctx, "Translate into", c, a.Model, "Translate the user's document into "+a.Language+". Keep its Markdown. Answer with the translation alone.", original.Content.Text)
}

func generate(ctx context.Context, j job, a generateArgs) (tool.Plan, error) {
	if a.Model == "" {
		return j.reading("List", "models and prices", j.models), nil
	}
	c, err := j.fresh(ctx, Document, a.Name)
	if err != nil {
		return tool.Plan{}, err
	}
	c.summary = "Written by " + a.Model
	return j.written(ctx, "Generate", c, a.Model, "Write the document that the user asks for, in Markdown. Answer with the document alone.", a.Prompt)
}

// models lists the default model, and the priced ones of the providers that are set up.
func (j job) models(ctx context.Context) (string, error) {
	providers, errProviders := j.rs.providers.List(ctx, j.who)
	prices, errPrices := j.rs.ledger.Prices(ctx, j.who)
	currency, errCurrency := ledger.Currency(ctx, j.q)
	usual, err := j.rs.providers.Default(ctx)
	lines := []string{"The default model is " + cmp.Or(usual, "not set") + ". Prices in " + currency + " per million tokens, for input and output:"}
	for _, p := range prices {
		if slices.ContainsFunc(providers, func(info provider.Info) bool { return strings.HasPrefix(p.Model, info.Name+"/") }) {
			lines = append(lines, fmt.Sprintf("%s: %s, %s", p.Model, p.Input, p.Output))
		}
	}
	return strings.Join(lines, "\n"), errors.Join(err, errProviders, errPrices, errCurrency)
}

// written plans a document whose text a model writes. The gate holds the most that this can cost, and settles what it did.
func (j job) written(ctx context.Context, verb string, c change, name, system, prompt string) (tool.Plan, error) {
	if strings.TrimSpace(prompt) == "" || len(prompt) > maxText {
		return tool.Plan{}, fault.Invalid("the model needs a text to work from, of at most %d KiB", maxText>>10)
	}
	m, err := j.rs.providers.Resolve(ctx, name)
	if err != nil {
		return tool.Plan{}, err
	}
	price, known, err := ledger.PriceOf(ctx, j.q, name)
	p, err := j.planned(ctx, verb, policy.Change, c, err)
	if err != nil {
		return p, err
	}
	tokens := (len(system) + len(prompt)) / 2 // more than any script takes
	p.Price = price.Cost(model.Usage{CacheWrite: tokens, Output: replyTokens})
	p.Unpriced = !known
	p.Price = max(p.Price, price.Cost(model.Usage{Input: tokens, Output: replyTokens}))
	p.Version = hash(p.Version + prompt)
	p.Leaves = nil
	p.Preview.Body = prompt
	p.Preview.Notes = []string{"This text goes to " + name + ", which writes the document. The price is the most that it can cost."}
	p.Findings[0].How = "with " + name

	cost, used := money.Amount(0), 0
	p.Cost = func() (money.Amount, int) { return cost, used }
	p.Run = func(ctx context.Context) tool.Result {
		began := false
		reply, err := m.Client.Stream(ctx, model.Request{
			Model: m.Name, Facts: m.Facts, System: system, MaxTokens: min(replyTokens, cmp.Or(m.Output, replyTokens)),
			Messages: []model.Message{{Role: model.User, Blocks: []model.Block{{Kind: model.Text, Text: prompt}}}},
		}, func(string) { began = true })
		failure, failed := errors.AsType[*model.Error](err)
		cost, used = price.Cost(reply.Usage), reply.Usage.Total()
		if used == 0 && (began || !failed || failure.Cause == model.CutShort || failure.Cause == model.TimedOut) {
			estimate, _ := price.Quote(tokens/2, 1, ledger.Room{})
			cost = estimate.Estimate
		}
		if failed {
			what, hint := provider.Explain(name, failure)
			err = fault.Invalid("%s", what).WithHint("%s", hint)
		}
		if err == nil {
			c.after.Text, err = textOf(reply)
		}
		if err != nil {
			return result("", err)
		}
		return result(j.commit(ctx, c))
	}
	return p, nil
}

func textOf(reply model.Reply) (string, error) {
	var b strings.Builder
	for _, block := range reply.Blocks {
		if block.Kind == model.Text {
			b.WriteString(block.Text)
		}
	}
	if reply.Finish != model.Complete || b.Len() == 0 {
		return "", fmt.Errorf("the model did not finish (%s), so no document was made; ask for less at a time", reply.Finish)
	}
	return cleanText(b.String())
}

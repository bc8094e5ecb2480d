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
		define(rs, "translate", "Creates a document's linked translation in the draft. "+
			"Without a model it is empty and free: fill it with write_document.", tool.Annotations{}, translate),
		define(rs, "generate", "Without a model, lists the models and their prices. "+
			"With one, has that model write a new draft document, at a price.", tool.Annotations{}, generate),
	}
}

func translate(ctx context.Context, tc toolCall, a translateArgs) (tool.Plan, error) {
	original, err := tc.open(ctx, a.Name, policy.Dev, Document)
	if err != nil {
		return tool.Plan{}, err
	}
	language, err := cleanName(a.Language, "a language")
	if err != nil {
		return tool.Plan{}, err
	}
	c, err := tc.fresh(ctx, Document, original.Content.Name+" ("+language+")")
	if err != nil {
		return tool.Plan{}, err
	}
	c.after.Original = original.Record.ID
	c.after.Language = language
	c.summary = "Created as a translation"
	if a.Model == "" {
		return tc.writing(ctx, "Translate into", policy.Change, c)
	}
	system := "Translate the user's document into " + language + ". Keep its Markdown. Answer with the translation alone."
	return tc.writtenByModel(ctx, "Translate into", c, a.Model, system, original.Content.Text)
}

func generate(ctx context.Context, tc toolCall, a generateArgs) (tool.Plan, error) {
	if a.Model == "" {
		return tc.reading("List", "models and prices", tc.models), nil
	}
	c, err := tc.fresh(ctx, Document, a.Name)
	if err != nil {
		return tool.Plan{}, err
	}
	c.summary = "Written by " + a.Model
	const system = "Write the document that the user asks for, in Markdown. Answer with the document alone."
	return tc.writtenByModel(ctx, "Generate", c, a.Model, system, a.Prompt)
}

// models lists the default model, and the priced ones of the providers that are set up.
func (tc toolCall) models(ctx context.Context) (string, error) {
	providers, err := tc.rs.providers.List(ctx, tc.who)
	if err != nil {
		return "", err
	}
	prices, err := tc.rs.ledger.Prices(ctx, tc.who)
	if err != nil {
		return "", err
	}
	currency, err := ledger.Currency(ctx, tc.q)
	if err != nil {
		return "", err
	}
	usual, err := tc.rs.providers.Default(ctx)
	if err != nil {
		return "", err
	}

	const heading = "The default model is %s. Prices in %s per million tokens, for input and output:"
	lines := []string{fmt.Sprintf(heading, cmp.Or(usual, "not set"), currency)}
	for _, p := range prices {
		offersIt := func(info provider.Info) bool { return strings.HasPrefix(p.Model, info.Name+"/") }
		if slices.ContainsFunc(providers, offersIt) {
			lines = append(lines, fmt.Sprintf("%s: %s, %s", p.Model, p.Input, p.Output))
		}
	}
	return strings.Join(lines, "\n"), nil
}

// writtenByModel plans a document whose text a model writes. The gate holds the most that this can cost, and
// afterwards charges what it did cost.
func (tc toolCall) writtenByModel(ctx context.Context, verb string, c change, name, system, prompt string) (tool.Plan, error) {
	if strings.TrimSpace(prompt) == "" || len(prompt) > maxText {
		return tool.Plan{}, fault.Invalid("the model needs a text to work from, of at most %d KiB", maxText>>10)
	}
	m, err := tc.rs.providers.Resolve(ctx, name)
	if err != nil {
		return tool.Plan{}, err
	}
	price, isPriced, err := ledger.PriceOf(ctx, tc.q, name)
	if err != nil {
		return tool.Plan{}, err
	}
	p, err := tc.writing(ctx, verb, policy.Change, c)
	if err != nil {
		return tool.Plan{}, err
	}

	request := &textRequest{name: name, model: m, price: price, system: system, prompt: prompt}
	p.Price = request.highestCost()
	p.Unpriced = !isPriced
	p.Version = hash(p.Version + prompt)
	p.Leaves = nil // its text is not known yet
	p.Preview.Body = prompt
	p.Preview.Notes = []string{"This text goes to " + name + ", which writes the document. The price is the most that it can cost."}
	p.Findings[0].How = "with " + name
	p.Cost = func() (money.Amount, int) { return request.cost, request.tokensUsed }
	p.Run = func(ctx context.Context) tool.Result {
		written, err := request.send(ctx)
		if err != nil {
			return tool.Failure(worded(err))
		}
		c.after.Text = written
		return result(tc.commit(ctx, c))
	}
	return p, nil
}

// A textRequest asks a model for one text, and notes what that has cost.
type textRequest struct {
	name           string
	model          provider.Model
	price          ledger.Price
	system, prompt string

	cost       money.Amount
	tokensUsed int
}

// mostInputTokens is more than any script takes.
func (r *textRequest) mostInputTokens() int { return (len(r.system) + len(r.prompt)) / 2 }

func (r *textRequest) highestCost() money.Amount {
	cached := r.price.Cost(model.Usage{CacheWrite: r.mostInputTokens(), Output: replyTokens})
	plain := r.price.Cost(model.Usage{Input: r.mostInputTokens(), Output: replyTokens})
	return max(cached, plain)
}

func (r *textRequest) send(ctx context.Context) (string, error) {
	request := model.Request{
		Model:     r.model.Name,
		Facts:     r.model.Facts,
		System:    r.system,
		MaxTokens: min(replyTokens, cmp.Or(r.model.Output, replyTokens)),
		Messages:  []model.Message{{Role: model.User, Blocks: []model.Block{{Kind: model.Text, Text: r.prompt}}}},
	}
	began := false
	reply, err := r.model.Client.Stream(ctx, request, func(string) { began = true })
	failure, failed := errors.AsType[*model.Error](err)

	r.cost = r.price.Cost(reply.Usage)
	r.tokensUsed = reply.Usage.Total()
	// A provider that has not turned the request down bills it, also if it reports no usage.
	wasTurnedDown := failed && !began && failure.Cause != model.CutShort && failure.Cause != model.TimedOut
	if r.tokensUsed == 0 && !wasTurnedDown {
		estimate, _ := r.price.Quote(r.mostInputTokens()/2, 1, ledger.Room{})
		r.cost = estimate.Estimate
	}

	if failed {
		what, hint := provider.Explain(r.name, failure)
		return "", fault.Invalid("%s", what).WithHint("%s", hint)
	}
	if err != nil {
		return "", err
	}
	return textOf(reply)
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

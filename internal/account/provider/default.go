package provider

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remit/internal/account/catalog"
	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/model"
)

// ErrNoModel is returned when no model is named and there is no default.
var ErrNoModel = fault.Conflict("no_model", "no model is set up").
	WithHint("Set a provider's key, such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or connect one under Settings. " +
		"For a running Ollama, use --model ollama/NAME. A message that starts with ! runs a command without a model.")

// Default returns the model of a conversation that names none, or "".
func (ps *Providers) Default(ctx context.Context) (string, error) {
	name, _, err := ps.Choose(ctx, "")
	if NoneToChoose(err) {
		return "", nil
	}
	return name, err
}

// NoneToChoose reports whether an error of Choose only says why there is no default.
func NoneToChoose(err error) bool {
	_, explained := errors.AsType[*fault.Error](err)
	return explained
}

// Choose is Default with the reason why there is none. The default is the one in the settings, or else the one
// in the environment, or else one that Remit picks: from that provider or, if its name is empty, from the first that is set up.
func (ps *Providers) Choose(ctx context.Context, from string) (name string, picked bool, _ error) {
	settings, err := org.ReadSettings(ctx, ps.db.Read)
	if err != nil {
		return "", false, err
	}
	name = cmp.Or(settings.DefaultModel, ps.environment()[modelField])
	if name != "" {
		return name, false, nil
	}
	infos, err := ps.list(ctx)
	if err != nil {
		return "", false, err
	}
	if len(infos) == 0 {
		return "", false, ErrNoModel
	}
	// Only the first: if it fails, the person's work must not go to another provider unasked.
	name, err = ps.Pick(ctx, cmp.Or(from, infos[0].Name))
	if err != nil {
		return "", false, err
	}
	return name, true, nil
}

// Pick returns a good current model of a provider, as PROVIDER/MODEL.
func (ps *Providers) Pick(ctx context.Context, providerName string) (string, error) {
	a, err := ps.find(ctx, providerName)
	if err != nil {
		return "", err
	}
	l := ps.recentListing(ctx, a)
	if l.failure != nil && len(l.models) == 0 {
		return "", l.failure
	}
	id := pick(a.kind(), l.models)
	if id == "" {
		return "", fault.Conflict("no_model", "no model is chosen, and Remit cannot tell which of those of %s suits", a.Name).
			WithHint("`remit model list` names them, and `remit model use PROVIDER/MODEL` sets the default. So does the page Settings.")
	}
	return a.Name + "/" + id, nil
}

// pick returns the best of a provider's models, or "".
func pick(kind Known, models []model.Listed) string {
	if kind.Name == Ollama { // which lists first what the person fetched last
		if i := slices.IndexFunc(models, func(m model.Listed) bool { return !isRemote(m) }); i >= 0 {
			return models[i].ID
		}
		return ""
	}
	patterns := slices.Clone(kind.prefer)
	for _, other := range AllKnown { // a gateway may serve anyone's
		patterns = append(patterns, other.prefer...)
	}
	for _, pattern := range patterns {
		if id := newest(models, regexp.MustCompile(pattern)); id != "" {
			return id
		}
	}
	if len(models) == 1 {
		return models[0].ID
	}
	return ""
}

// newest returns the model of the highest version that matches, or "". Of two, it prefers the larger over a flash.
func newest(models []model.Listed, pattern *regexp.Regexp) (best string) {
	for _, m := range models {
		if !pattern.MatchString(m.ID) {
			continue
		}
		order := slices.Compare(version(m.ID), version(best))
		if best == "" || order > 0 || (order == 0 && strings.HasSuffix(best, "flash")) {
			best = m.ID
		}
	}
	return best
}

var digits = regexp.MustCompile(`\d+`)

// version returns the numbers in a model's name, without its date.
func version(id string) (numbers []int) {
	for _, written := range digits.FindAllString(catalog.Undated(id), -1) {
		n, _ := strconv.Atoi(written) // one that is out of range counts as the highest
		numbers = append(numbers, n)
	}
	return numbers
}

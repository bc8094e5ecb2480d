package catalog

import "remit/internal/lib/model"

// recentDate is the day on which the figures below held.
const recentDate = "2026-10-28"

var (
	fromLow  = model.Efforts[2:]
	withNone = append([]model.Effort{"none"}, fromLow...)
	upToHigh = model.Efforts[2:5]
)

// recent holds the models that came, or changed their price, after the last Catwalk release that builds with our Go,
// and Mistral's, which that lacks. The fetched catalogue comes before it. Remove what a newer release has.
var recent = map[string]model.Facts{
	"anthropic/claude-fable-5-1":    sized(1_000_000, 128_000, fromLow, 10, 50, 0.25, 12.5),
	"anthropic/claude-opus-5-5":     sized(1_000_000, 128_000, fromLow, 4, 20, 0.2, 5),
	"anthropic/claude-sonnet-5-5":   sized(1_000_000, 128_000, fromLow, 2, 10, 0.1, 2.5),
	"openai/gpt-6.1-sol":            sized(1_050_000, 128_000, fromLow, 2, 10, 0.1, 2.5),
	"openai/gpt-6.1-terra":          sized(1_050_000, 128_000, fromLow, 1, 5, 0.05, 1.25),
	"openai/gpt-6-astra":            sized(1_050_000, 128_000, fromLow, 10, 50, 1, 12.5),
	"openai/gpt-6-sol":              sized(1_050_000, 128_000, withNone, 2, 10, 0.2, 2.5),
	"openai/gpt-6-luna":             sized(1_050_000, 128_000, withNone, 0.1, 0.5, 0.01, 0.125),
	"openai/gpt-5.6-sol":            sized(1_050_000, 128_000, withNone, 4, 20, 0.4, 5),
	"openai/gpt-5.6-terra":          sized(1_050_000, 128_000, withNone, 2, 12, 0.2, 2.5),
	"openai/gpt-5.6-luna":           sized(1_050_000, 128_000, withNone, 0.2, 1.2, 0.02, 0.25),
	"gemini/gemini-4-argon":         sized(1_048_576, 65_536, upToHigh, 2, 10, 0.1, 2),
	"gemini/gemini-3.8-flash":       sized(1_048_576, 65_536, upToHigh, 0.75, 3.75, 0.075, 0.75),
	"mistral/mistral-medium-latest": sized(256_000, 0, nil, 1.5, 7.5, 0.15, 1.5),
	"groq/openai/gpt-oss-120b":      sized(131_072, 65_536, upToHigh, 0.15, 0.6, 0.15, 0.15),
	"xai/grok-4.7":                  sized(200_000, 20_000, nil, 2, 6, 0.5, 2),
}

func sized(context, reply int, efforts []model.Effort, input, output, cacheRead, cacheWrite float64) model.Facts {
	price := model.Price{Input: input, Output: output, CacheRead: cacheRead, CacheWrite: cacheWrite}
	return model.Facts{Context: context, Output: reply, Efforts: efforts, Price: &price}
}

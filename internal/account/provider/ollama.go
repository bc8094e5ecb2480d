package provider

import (
	"context"
	"slices"
	"time"

	"remit/internal/account/org"
	"remit/internal/lib/model"
)

// RunningOllama returns the models of an Ollama on the server's machine, for an admin who might connect it.
// There are none if it is not running.
func (ps *Providers) RunningOllama(ctx context.Context, who org.Actor) []model.Listed {
	if ps.config.Ollama == "" || !who.IsAdmin() {
		return nil
	}
	unnamed := account{Provider: Provider{Name: Ollama, Format: model.OpenAI, BaseURL: ps.config.Ollama}}
	models, _ := ps.fetchListing(ctx, unnamed, time.Second) // most machines have none
	return slices.DeleteFunc(models, isRemote)
}

// isRemote reports whether an Ollama passes requests for the model on to its maker's cloud. Only its own are free.
func isRemote(m model.Listed) bool { return m.Price == nil }

// ConnectOllama stores that Ollama as a provider. It has the model loaded, since only then does Ollama tell its context.
func (ps *Providers) ConnectOllama(ctx context.Context, who org.Actor, name string) error {
	if err := ps.Save(ctx, who, Setup{Name: Ollama, BaseURL: ps.config.Ollama}); err != nil {
		return err
	}
	if _, err := ps.Load(ctx, name); err != nil {
		return err
	}
	_, err := ps.Models(ctx, who, Ollama)
	return err
}

// OllamaContext returns the context that PROVIDER/MODEL runs with, if it is an Ollama's and that has told. Otherwise it is 0.
func (ps *Providers) OllamaContext(ctx context.Context, name string) int {
	a, id, err := ps.locate(ctx, name)
	if err != nil || a.kind().Name != Ollama {
		return 0
	}
	for _, m := range ps.recentListing(ctx, a).models {
		if m.ID == id {
			return m.Context
		}
	}
	return 0
}

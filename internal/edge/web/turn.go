package web

import (
	"io"
	"strings"

	"remit/internal/agents/agent"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/tools/job"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

type turnActions struct {
	chats *chat.Chats
	agent *agent.Agent
	runs  *run.Engine
	jobs  *job.Jobs
}

func (a turnActions) register(route router) {
	route("POST /chats", a.first)
	route("POST /chats/{id}", a.change)
	route("POST /chats/{id}/carry", func(r request) error {
		c, err := a.chats.Create(r.ctx, r.who, chat.Opening{Carry: r.id()})
		if err != nil {
			return err
		}
		return r.done("/chats/" + c.ID)
	})
	route("POST /chats/{id}/messages", func(r request) error { return r.back(a.send(r, r.id())) })
	route("POST /chats/{id}/instructions", func(r request) error { return r.back(a.agent.Instruct(r.ctx, r.who, r.id(), r.FormValue("text"))) })
	route("POST /chats/{id}/jobs/{job}/stop", func(r request) error { return r.back(a.jobs.Stop(r.ctx, r.who, r.id(), r.PathValue("job"))) })
	route("POST /turns/{id}/stop", func(r request) error { return r.back(a.runs.Stop(r.ctx, r.who, r.id())) })
	route("POST /turns/{id}/again", func(r request) error {
		turn, err := a.agent.AskAgain(r.ctx, r.who, r.id())
		if err != nil {
			return err
		}
		return r.done("/chats/" + turn.ConversationID)
	})
}

func (a turnActions) first(r request) error {
	c, err := a.chats.Create(r.ctx, r.who, chat.Opening{WorkspaceID: r.FormValue("workspace"), Mode: policy.Mode(r.FormValue("mode")), AgentID: r.FormValue("agent")})
	if err == nil {
		err = a.send(r, c.ID)
	}
	if err != nil {
		return err
	}
	return r.done("/chats/" + c.ID)
}

// send starts a turn or, during one, adds to it.
func (a turnActions) send(r request, conversationID string) error {
	files, err := uploads(r)
	if err != nil {
		return err
	}
	_, err = a.agent.Send(r.ctx, r.who, conversationID, agent.Message{Text: r.FormValue("text"), Uploads: files, Mode: policy.Mode(r.FormValue("mode"))})
	if fault.Is(err, agent.CodeBusy) && len(files) == 0 {
		return a.agent.Instruct(r.ctx, r.who, conversationID, r.FormValue("text"))
	}
	return err
}

func uploads(r request) (files []chat.Upload, _ error) {
	if r.MultipartForm == nil {
		return nil, nil
	}
	for _, header := range r.MultipartForm.File["files"] {
		file, err := header.Open()
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(file)
		file.Close()
		if err != nil {
			return nil, err
		}
		files = append(files, chat.Upload{Name: header.Filename, Data: data})
	}
	return files, nil
}

// change sets those of a conversation's settings that the form holds.
func (a turnActions) change(r request) error {
	field := func(name string) *string {
		if !r.Form.Has(name) {
			return nil
		}
		return new(strings.TrimSpace(r.FormValue(name)))
	}
	flag := func(name string) *bool {
		if !r.Form.Has(name) {
			return nil
		}
		return new(r.FormValue(name) == "true")
	}
	_, err := a.chats.Update(r.ctx, r.who, r.id(), chat.Change{
		Title: field("title"), Model: field("model"), Effort: field("effort"),
		Mode: (*policy.Mode)(field("mode")), ConfirmAll: flag("confirm_all"), Archived: flag("archived"),
	})
	return r.back(err)
}

package conversations

import (
	"remit/internal/agents/agent"
	"remit/internal/decide/policy"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/tools/job"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

type actions struct {
	chats *chat.Chats
	agent *agent.Agent
	runs  *run.Engine
	jobs  *job.Jobs
}

// RegisterActions adds the actions that start, steer and stop turns, and change conversations.
func RegisterActions(site *ui.Site, chats *chat.Chats, turns *agent.Agent, runs *run.Engine, jobs *job.Jobs) {
	a := actions{chats: chats, agent: turns, runs: runs, jobs: jobs}
	site.Handle("POST /chats", a.first)
	site.Handle("POST /chats/{id}", a.change)
	site.Handle("POST /chats/{id}/carry", a.carry)
	site.Handle("POST /chats/{id}/messages", a.message)
	site.Handle("POST /chats/{id}/instructions", a.instruct)
	site.Handle("POST /chats/{id}/jobs/{job}/stop", a.stopJob)
	site.Handle("POST /turns/{id}/stop", a.stop)
	site.Handle("POST /turns/{id}/again", a.askAgain)
}

func (a actions) carry(r ui.Request) error {
	c, err := a.chats.Create(r.Context(), r.Who, chat.Opening{Carry: r.ID()})
	if err != nil {
		return err
	}
	return r.Redirect("/chats/" + c.ID)
}

func (a actions) message(r ui.Request) error {
	if err := a.send(r, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (a actions) instruct(r ui.Request) error {
	if err := a.agent.Instruct(r.Context(), r.Who, r.ID(), r.FormValue("text")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (a actions) stopJob(r ui.Request) error {
	if err := a.jobs.Stop(r.Context(), r.Who, r.ID(), r.PathValue("job")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (a actions) stop(r ui.Request) error {
	if err := a.runs.Stop(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (a actions) askAgain(r ui.Request) error {
	turn, err := a.agent.AskAgain(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	return r.Redirect("/chats/" + turn.ConversationID)
}

// first starts a conversation with its first message.
func (a actions) first(r ui.Request) error {
	c, err := a.chats.Create(r.Context(), r.Who, chat.Opening{
		WorkspaceID: r.FormValue("workspace"),
		Mode:        policy.Mode(r.FormValue("mode")),
		AgentID:     r.FormValue("agent"),
	})
	if err != nil {
		return err
	}
	if err := a.send(r, c.ID); err != nil {
		return err
	}
	return r.Redirect("/chats/" + c.ID)
}

// send starts a turn or, during one, adds the message to it as an instruction.
func (a actions) send(r ui.Request, conversationID string) error {
	files, err := r.Uploads()
	if err != nil {
		return err
	}
	message := agent.Message{Text: r.FormValue("text"), Uploads: files, Mode: policy.Mode(r.FormValue("mode"))}
	_, err = a.agent.Send(r.Context(), r.Who, conversationID, message)
	if fault.Is(err, agent.CodeBusy) && len(files) == 0 { // an instruction cannot carry files
		return a.agent.Instruct(r.Context(), r.Who, conversationID, message.Text)
	}
	return err
}

// change sets those of a conversation's settings that the form holds.
func (a actions) change(r ui.Request) error {
	_, err := a.chats.Update(r.Context(), r.Who, r.ID(), chat.Change{
		Title:      r.OptionalText("title"),
		Model:      r.OptionalText("model"),
		Effort:     r.OptionalText("effort"),
		Mode:       (*policy.Mode)(r.OptionalText("mode")),
		ConfirmAll: r.OptionalBool("confirm_all"),
		Archived:   r.OptionalBool("archived"),
	})
	if err != nil {
		return err
	}
	return r.RedirectBack()
}

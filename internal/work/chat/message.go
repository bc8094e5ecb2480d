package chat

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"strings"

	"remit/internal/lib/model"
	"remit/internal/lib/text"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// A Kind says who wrote a message, and who reads it.
type Kind string

// The kinds of message.
const (
	Prompt      Kind = "prompt"      // the user's, which starts a turn
	Command     Kind = "command"     // the user's, starting with "!"; it has one call
	Again       Kind = "again"       // the user asks for expired calls again; it has those calls
	Instruction Kind = "instruction" // the user's, during a turn
	Task        Kind = "task"        // what a sub-agent, or an agent in a workflow, is to do
	External    Kind = "external"    // opens an external agent's turn, or has one of its calls
	Reply       Kind = "reply"       // the model's; it may have calls
	Nudge       Kind = "nudge"       // Remit's, to the user and the model
	Notice      Kind = "notice"      // Remit's, to the user alone
	Summary     Kind = "summary"     // the model reads it instead of the messages that it covers
)

// A State says whether a message is whole.
type State string

// The states. The model reads only complete messages.
const (
	Streaming State = "streaming"
	Complete  State = "complete"
	CutShort  State = "cut"
)

// Content is what a message holds besides its text.
type Content struct {
	Blocks []model.Block `json:"blocks,omitempty"` // a reply, as the provider gave it
	Finish model.Finish  `json:"finish,omitempty"`
	Usage  model.Usage   `json:"usage,omitzero"`
	Files  []FileInfo    `json:"files,omitempty"`
	Asked
}

// Value implements driver.Valuer.
func (c Content) Value() (driver.Value, error) { return store.JSONValue(c) }

// Scan implements sql.Scanner.
func (c *Content) Scan(column any) error { return store.ScanJSON(column, c) }

// Append adds a message of the run to the end of its conversation. It is
// complete unless its State says otherwise.
func Append(ctx context.Context, tx *store.Tx, r run.Run, m Message, files ...File) (Message, error) {
	m.ID = store.NewID("msg")
	m.CreatedAt = store.Now()
	m.ConversationID = r.ConversationID
	m.TurnID = r.TurnID
	m.RunID = r.ID
	m.GrantID = r.GrantID
	m.Text = text.Storable(m.Text)
	m.State = cmp.Or(m.State, Complete)
	for _, f := range files {
		info := FileInfo{ID: store.NewID("file"), Name: f.name, MediaType: f.mediaType, Size: int64(len(f.data))}
		m.Content.Files = append(m.Content.Files, info)
	}

	seq, err := on(tx).nextSeq(ctx, nextSeqParams{m.ConversationID, m.CreatedAt})
	if err != nil {
		return Message{}, fmt.Errorf("numbering the message: %w", err)
	}
	m.Seq = seq
	if err := on(tx).insertMessage(ctx, insertMessageParams(m)); err != nil {
		return Message{}, fmt.Errorf("storing the message: %w", err)
	}
	for i, info := range m.Content.Files {
		attachment := insertAttachmentParams{info.ID, m.ID, int64(i), info.Name, info.MediaType, info.Size, files[i].data}
		if err := on(tx).insertAttachment(ctx, attachment); err != nil {
			return Message{}, fmt.Errorf("storing an attachment: %w", err)
		}
	}
	feed.Append(ctx, tx, r.Event(feed.Message, m.ID, string(m.State)))
	return m, nil
}

// Extend adds streamed text to a reply.
func Extend(ctx context.Context, tx *store.Tx, r run.Run, id, more string) error {
	event := r.Event(feed.Text, id, string(Streaming))
	event.Text = text.Storable(more)
	feed.Append(ctx, tx, event)
	if err := on(tx).appendText(ctx, appendTextParams{event.Text, id}); err != nil {
		return fmt.Errorf("saving streamed text: %w", err)
	}
	return nil
}

// Finish completes a streamed reply.
func Finish(ctx context.Context, tx *store.Tx, r run.Run, id string, reply model.Reply, asked Asked) error {
	feed.Append(ctx, tx, r.Event(feed.Message, id, string(Complete)))
	content := Content{Blocks: reply.Blocks, Finish: reply.Finish, Usage: reply.Usage, Asked: asked}
	if err := on(tx).completeMessage(ctx, completeMessageParams{id, text.Storable(TextOf(reply.Blocks)), content}); err != nil {
		return fmt.Errorf("saving the reply: %w", err)
	}
	return nil
}

// TextOf returns the visible text of a reply.
func TextOf(blocks []model.Block) string {
	var all strings.Builder
	for _, b := range blocks {
		if b.Kind == model.Text {
			all.WriteString(b.Text)
		}
	}
	return all.String()
}

// Cut closes the run's reply that is still streaming, if there is one. Its text stays for the user.
func Cut(ctx context.Context, tx *store.Tx, r run.Run) error {
	ids, err := on(tx).cutMessages(ctx, cutMessagesParams{r.TurnID, r.ID, r.Narrowing.Part.From})
	if err != nil {
		return fmt.Errorf("closing an unfinished reply: %w", err)
	}
	for _, id := range ids {
		feed.Append(ctx, tx, r.Event(feed.Message, id, string(CutShort)))
	}
	return nil
}

// Last returns the run's last message that the model would read.
func Last(ctx context.Context, q store.Querier, r run.Run) (Message, error) {
	return on(q).lastForModel(ctx, lastForModelParams{r.TurnID, r.ID})
}

// OfTurn returns a turn's messages in order.
func OfTurn(ctx context.Context, q store.Querier, turnID string) ([]Message, error) {
	return on(q).messagesOfTurn(ctx, messagesOfTurnParams{TurnID: turnID})
}

// OfPart is OfTurn without the steps of a workflow that came before the run's present one.
func OfPart(ctx context.Context, q store.Querier, r run.Run) ([]Message, error) {
	return on(q).messagesOfTurn(ctx, messagesOfTurnParams{r.TurnID, r.Narrowing.Part.From})
}

// After returns a conversation's messages after that seq, in order.
func After(ctx context.Context, q store.Querier, conversationID string, seq int64) ([]Message, error) {
	return on(q).messagesAfter(ctx, messagesAfterParams{conversationID, seq})
}

// GetMessage returns any message, and checks no rights.
func GetMessage(ctx context.Context, q store.Querier, id string) (Message, error) {
	m, err := on(q).getMessage(ctx, id)
	return m, store.Found(err, "message", id)
}

// First returns the message that started a turn, also if it has been undone.
func First(ctx context.Context, q store.Querier, turnID string) (Message, error) {
	m, err := on(q).firstOfTurn(ctx, turnID)
	return m, store.Found(err, "turn", turnID)
}

// LatestTurn returns the id of the conversation's last turn, undone or not, or "".
func LatestTurn(ctx context.Context, q store.Querier, conversationID string) (string, error) {
	id, err := on(q).latestTurn(ctx, conversationID)
	if store.Missing(err) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("finding the conversation's last turn: %w", err)
	}
	return id, nil
}

// Hide takes the messages from one seq to another out of the conversation, for people and for the model.
func Hide(ctx context.Context, tx *store.Tx, conversationID string, from, to int64, undoID string) error {
	return on(tx).undoMessages(ctx, undoMessagesParams{undoID, conversationID, from, to})
}

// Unhide brings back the messages that an undo hid.
func Unhide(ctx context.Context, tx *store.Tx, conversationID, undoID string) error {
	return on(tx).redoMessages(ctx, redoMessagesParams{conversationID, undoID})
}

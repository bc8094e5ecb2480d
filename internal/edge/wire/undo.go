package wire

import "time"

// A Path is a file, a repository, or a folder that stands for many files.
type Path struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Action     string `json:"action" doc:"create, delete, change, merge, mode or keep"`
	Files      int    `json:"files,omitempty" doc:"How many a folder or a repository stands for"`
	Repository bool   `json:"repository,omitempty"`
	Uncertain  bool   `json:"uncertain,omitempty" doc:"It changed during a long command or a job, so it may be the user's work"`
	Optional   bool   `json:"optional,omitempty" doc:"It starts unticked: an undo leaves it unless also names it"`
	Reason     string `json:"reason,omitempty" doc:"Why it is uncertain, or starts unticked"`
	Problem    string `json:"problem,omitempty" doc:"Why all or some of it stays"`
	Old        string `json:"old,omitempty" doc:"The id of the content that was not put back"`
	Failed     bool   `json:"failed,omitempty" doc:"The problem was not foreseen"`
	Diff       string `json:"diff,omitempty"`
}

// Paths are up to 500 lines, those with a problem first. Where there would be more, folders stand for their files.
type Paths struct {
	Paths     []Path `json:"paths"`
	MorePaths int    `json:"more_paths,omitempty"`
}

// Results are what a turn has changed.
type Results struct {
	Paths
	Records  []RecordChange `json:"records"`
	Lasting  []string       `json:"lasting" doc:"Its effects that no undo takes back"`
	Undone   bool           `json:"undone"`
	Replaced []string       `json:"replaced,omitempty" doc:"Those of an undo's preview that look like a person's save"`
	Missed   []string       `json:"missed,omitempty" doc:"As in an undo's preview, without the files that were only busy"`
	Unknown  string         `json:"unknown,omitempty" doc:"Why not all of its changes are known"`
}

// A PastTurn is a line in the list of a workspace's turns.
type PastTurn struct {
	ID           string    `json:"id"`
	Conversation string    `json:"conversation"`
	State        string    `json:"state"`
	Person       string    `json:"person"`
	Goal         string    `json:"goal"`
	Changed      bool      `json:"changed" doc:"It changed files or records"`
	Undone       string    `json:"undone,omitempty" doc:"all, or changes"`
	CreatedAt    time.Time `json:"created_at"`
}

// An UndoRequest names a turn, a message or an earlier undo.
type UndoRequest struct {
	Turn        string   `json:"turn,omitempty" doc:"It is undone, with all that comes after it in its conversation"`
	After       string   `json:"after,omitempty" doc:"A message that stays, while all that comes after it is undone"`
	Rest        string   `json:"rest,omitempty" doc:"An earlier undo. The paths that it has left are taken back."`
	ChangesOnly bool     `json:"changes_only,omitempty" doc:"Keep the messages, and tell the model"`
	Skip        []string `json:"skip,omitempty" doc:"Paths and records that stay, by id or by name"`
	Digest      string   `json:"digest,omitempty" doc:"The preview's, to be sure of undoing what you saw"`
	Also        []string `json:"also,omitempty" doc:"Paths and records to take back although they start unticked, by id or by name"`
	RecordsOnly bool     `json:"records_only,omitempty" doc:"Leave the files, and keep the messages"`
}

// An UndoPreview is what an undo would do.
type UndoPreview struct {
	Conversation string  `json:"conversation"`
	Digest       string  `json:"digest"`
	Messages     int     `json:"messages"`
	Turns        []Recap `json:"turns"`
	Paths
	Records []RecordChange `json:"records"`
	Lasting []string       `json:"lasting"`
	Pushed  []string       `json:"pushed" doc:"Repositories whose commits were pushed. Skip them to restore files only."`
	Jobs    int            `json:"jobs" doc:"Background jobs that would be stopped"`

	Replaced []string `json:"replaced,omitempty" doc:"Up to 500 files of which a version came and went while a program ran. It may be a save of the user's, and is among the file's versions."` //nolint:lll // a tag cannot be wrapped

	MoreReplaced int `json:"more_replaced,omitempty"`

	Missed []string `json:"missed,omitempty" doc:"A sentence for each reason why a save of the user's, made while a program ran, may be in no snapshot"` //nolint:lll // a tag cannot be wrapped
}

// A Recap is a turn that would be undone.
type Recap struct {
	Goal      string   `json:"goal"`
	Result    string   `json:"result,omitempty"`
	Decisions []string `json:"decisions,omitempty"`
}

// An Undo is an undo or a redo that has been made.
type Undo struct {
	ID           string `json:"id"`
	Conversation string `json:"conversation"`
	Kind         string `json:"kind" doc:"all, changes or redo"`
	State        string `json:"state" doc:"applying, succeeded, partial or failed"`
	Summary      string `json:"summary"`
	Messages     int    `json:"messages"`
	Paths
	Records   []RecordChange `json:"records"`
	Left      int            `json:"left,omitempty" doc:"How many paths it has left, which a later undo can take back"`
	Snapshot  string         `json:"snapshot,omitempty" doc:"The snapshot that holds what it removed or overwrote"`
	CreatedAt time.Time      `json:"created_at"`
}

// A RestoreFiles names what is to come back from a snapshot.
type RestoreFiles struct {
	Paths []string `json:"paths,omitempty" doc:"Files and folders: absolute, or from the snapshot's first folder. By default, all that it holds."` //nolint:lll // a tag cannot be wrapped
}

// Restored is what has come back from a snapshot.
type Restored struct {
	Paths
	Snapshot string `json:"snapshot,omitempty" doc:"The snapshot that holds what this overwrote"`
}

// A Move points a workspace at the place where its folder is now.
type Move struct {
	From string `json:"from,omitempty" doc:"The folder that has gone, if there are several"`
	To   string `json:"to"`
}

// A Snapshot is a saved version of a workspace.
type Snapshot struct {
	ID string `json:"id"`

	Kind string `json:"kind" doc:"before, during or after a turn; manual; or undo, redo or restore, with only what that removed or overwrote"` //nolint:lll // a tag cannot be wrapped

	Workspace    string    `json:"workspace"`
	Conversation string    `json:"conversation,omitempty"`
	Turn         string    `json:"turn,omitempty"`
	Folders      []string  `json:"folders"`
	CreatedAt    time.Time `json:"created_at"`
}

// A FileVersion is a content that a file has had.
type FileVersion struct {
	Snapshot Snapshot `json:"snapshot" doc:"The first that holds it"`
	Path     string   `json:"path" doc:"From the snapshot's first folder, or else absolute"`
	Size     int64    `json:"size"`
	Content  string   `json:"content" doc:"The id of its content"`
	Diff     string   `json:"diff,omitempty" doc:"From the version before it"`
	Current  bool     `json:"current" doc:"The file has this content now"`
}

// A SavedFile is a file, a link or a folder in a snapshot.
type SavedFile struct {
	Name     string      `json:"name"`
	Kind     string      `json:"kind" doc:"file, folder or link; or, without its content, too large, unreadable or special"`
	Mode     string      `json:"mode" doc:"In octal"`
	Size     int64       `json:"size"`
	Content  string      `json:"content,omitempty" doc:"The id of its content"`
	Children []SavedFile `json:"children,omitempty"`
}

// Versions bound what undo keeps of each workspace. In a change, 0 leaves a bound as it is.
type Versions struct {
	KeepDays   int `json:"keep_days,omitempty"`
	BudgetMiB  int `json:"budget_mib,omitempty"`
	MaxFileMiB int `json:"max_file_mib,omitempty"`
}

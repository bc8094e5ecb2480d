package wire

import "time"

// A Record is a document, a table or a view.
type Record struct {
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	Kind      string `json:"kind" doc:"document, table, board or dashboard"`
	Name      string `json:"name"`

	Status string `json:"status" doc:"draft, live, changed (live, and the draft differs) or binned. A live view can also be outdated (its table's draft differs) or broken."` //nolint:lll // a tag cannot be wrapped

	Version     int64     `json:"version" doc:"The draft's"`
	Link        string    `json:"link,omitempty" doc:"Where visitors see live"`
	PreviewLink string    `json:"preview_link,omitempty"`
	UpdatedAt   time.Time `json:"updated_at"`
}

// RecordContent is a record as one environment holds it.
type RecordContent struct {
	Record
	Environment string    `json:"environment"`
	Absent      bool      `json:"absent,omitempty" doc:"The environment holds nothing"`
	Text        string    `json:"text,omitempty"`
	Original    string    `json:"original,omitempty" doc:"The document that it translates"`
	Language    string    `json:"language,omitempty"`
	Columns     []Column  `json:"columns,omitempty"`
	RowCount    int       `json:"row_count,omitempty"`
	Rows        []Row     `json:"rows,omitempty"`
	Next        string    `json:"next,omitempty" doc:"The cursor of the next rows"`
	View        *View     `json:"view,omitempty"`
	Lanes       []Group   `json:"lanes,omitempty"`
	Charts      [][]Group `json:"charts,omitempty"`
	Problem     string    `json:"problem,omitempty" doc:"Why a view shows nothing"`
}

// A Column is one field of every row.
type Column struct {
	Name    string   `json:"name"`
	Type    string   `json:"type" enum:"text,number,date,yesno,choice,link"`
	Choices []string `json:"choices,omitempty"`
	Table   string   `json:"table,omitempty" doc:"For a link: the table whose first column holds its values"`
	Was     string   `json:"was,omitempty" doc:"Its present name, to rename it"`
}

// A Row has a cell for each column.
type Row struct {
	ID    int64    `json:"id"`
	Cells []string `json:"cells"`
}

// A View is what a board or a dashboard shows.
type View struct {
	Table   string   `json:"table"`
	GroupBy string   `json:"group_by,omitempty"`
	Show    []string `json:"show,omitempty"`
	Charts  []Chart  `json:"charts,omitempty"`
}

// A Chart counts rows or sums a column.
type Chart struct {
	GroupBy string `json:"group_by,omitempty"`
	Sum     string `json:"sum,omitempty"`
}

// A Group is a lane or a bar.
type Group struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Cards []Row  `json:"cards,omitempty"`
}

// A NewRecord starts a draft.
type NewRecord struct {
	Kind    string   `json:"kind" enum:"document,table,board,dashboard"`
	Name    string   `json:"name"`
	Text    string   `json:"text,omitempty"`
	Columns []Column `json:"columns,omitempty"`
	View    View     `json:"view,omitzero" required:"false"`
}

// A Rename gives a draft another name.
type Rename struct {
	Name string `json:"name"`
}

// A TextEdit is a document's new text.
type TextEdit struct {
	Text      string `json:"text"`
	Base      int64  `json:"base" doc:"The version that you started from; newer ones are merged in"`
	Overwrite bool   `json:"overwrite,omitempty"`
}

// RowEdits change rows, all or none.
type RowEdits struct {
	Base int64     `json:"base,omitempty" doc:"The version that you saw; a cell that has changed since is a conflict"`
	Rows []RowEdit `json:"rows"`
}

// A RowEdit adds a row, or changes or deletes the one with that id.
type RowEdit struct {
	ID     int64             `json:"id,omitempty"`
	Cells  map[string]string `json:"cells,omitempty"`
	Delete bool              `json:"delete,omitempty"`
}

// NewColumns are all the columns that a table is to have.
type NewColumns struct {
	Columns []Column `json:"columns"`
	Digest  string   `json:"digest,omitempty" doc:"The plan's, to apply it; without it nothing changes"`
}

// A Stored is a file that waits to be imported, or a picture in a document.
type Stored struct {
	ID string `json:"id"`
}

// An Import takes an uploaded file into a table's draft.
type Import struct {
	Upload  string        `json:"upload"`
	Name    string        `json:"name"`
	Append  bool          `json:"append,omitempty"`
	Options ImportOptions `json:"options,omitzero" required:"false"`
	Digest  string        `json:"digest,omitempty" doc:"The plan's, to apply it; without it nothing changes"`
}

// ImportOptions settle what a file leaves open.
type ImportOptions struct {
	Separator string   `json:"separator,omitempty" doc:"comma, semicolon, tab, bar, or none for one column"`
	Encoding  string   `json:"encoding,omitempty"`
	Decimal   string   `json:"decimal,omitempty" doc:"point or comma"`
	Dates     string   `json:"dates,omitempty" doc:"dmy, mdy or ymd"`
	Header    string   `json:"header,omitempty" doc:"The number of a line, or none"`
	Sheet     string   `json:"sheet,omitempty"`
	Text      []string `json:"text,omitempty" doc:"Columns to keep as text"`
}

// A Difference shows what a change does to one record.
type Difference struct {
	Record      string   `json:"record"`
	Kind        string   `json:"kind"`
	Environment string   `json:"environment"`
	Facts       []string `json:"facts"`
	Warnings    []string `json:"warnings"`
	Fields      []Field  `json:"fields"`
	More        int      `json:"more,omitempty" doc:"The changed rows that fields leaves out"`
}

// A Field is an old value beside its new one.
type Field struct {
	Place string `json:"place"`
	Name  string `json:"name,omitempty"`
	Old   string `json:"old"`
	New   string `json:"new"`
	By    string `json:"by,omitempty" doc:"In a publication: who changed it in the draft"`
}

// A Review shows changes before they are made. Sending its digest makes them.
type Review struct {
	Differences []Difference `json:"differences"`
	Digest      string       `json:"digest"`
	Done        bool         `json:"done"`
	Pages       int          `json:"pages,omitempty" doc:"How many pages a publication's difference has"`
	Record      string       `json:"record,omitempty" doc:"The table, once a plan is applied"`
}

// A Selection names records to publish or to discard.
type Selection struct {
	Records     []string `json:"records"`
	Environment string   `json:"environment,omitempty" enum:"live,preview" doc:"Where to publish; live if left out"`
	Digest      string   `json:"digest,omitempty" doc:"The review's, to do it; without it nothing changes"`
	Page        int      `json:"page,omitempty" minimum:"0" doc:"Of a publication's difference; 1 if left out"`
}

// A RecordVersion is a line of a record's history.
type RecordVersion struct {
	Number      int64       `json:"number"`
	Environment string      `json:"environment"`
	Summary     string      `json:"summary"`
	Author      string      `json:"author"`
	AI          bool        `json:"ai" doc:"The author's agent made it"`
	Turn        string      `json:"turn,omitempty"`
	CreatedAt   time.Time   `json:"created_at"`
	Difference  *Difference `json:"difference,omitempty"`
}

// A Restore makes a version the draft.
type Restore struct {
	Version int64 `json:"version,omitempty" doc:"Leave it out to take the record out of the bin"`
}

// A RecordChange is what a turn or an undo does to one environment of a record.
type RecordChange struct {
	ID          string      `json:"id"`
	Record      string      `json:"record"`
	Name        string      `json:"name"`
	Environment string      `json:"environment"`
	Action      string      `json:"action" doc:"create, delete, change or keep"`
	Ticked      bool        `json:"ticked,omitempty" doc:"In a preview: the undo takes it back"`
	Conflict    string      `json:"conflict,omitempty" doc:"Who has changed it since; taking it back reverts that too"`
	Problem     string      `json:"problem,omitempty"`
	Difference  *Difference `json:"difference,omitempty"`
}

// A NewGuest is an invitation.
type NewGuest struct {
	Name        string   `json:"name"`
	Records     []string `json:"records"`
	Environment string   `json:"environment,omitempty" enum:"live,preview"`
	Days        int      `json:"days,omitempty" doc:"7 if left out"`
}

// A Guest may read some records.
type Guest struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Records     []string  `json:"records"`
	Environment string    `json:"environment"`
	State       string    `json:"state" doc:"active, expired or revoked"`
	ExpiresAt   time.Time `json:"expires_at"`
	Link        string    `json:"link,omitempty" doc:"Only when it is made"`
}

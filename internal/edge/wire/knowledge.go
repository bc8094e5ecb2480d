package wire

import "time"

// An Area is a knowledge area.
type Area struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Owner    string `json:"owner" doc:"Their name"`
	Access   string `json:"access" doc:"Yours: read, edit or own"`
	Everyone bool   `json:"everyone" doc:"Set if everyone may read it"`
	Count    int64  `json:"source_count"`
	// Only one area on its own comes with these.
	Sources []Source    `json:"sources,omitempty"`
	Shares  []AreaShare `json:"shares,omitempty" doc:"For its owner"`
}

// A Source is one file or document of an area.
type Source struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind" doc:"upload or document"`
	Name      string    `json:"name"`
	Format    string    `json:"format" doc:"text, markdown, html, pdf or docx"`
	Size      int64     `json:"size"`
	Passages  int64     `json:"passages"`
	Note      string    `json:"note,omitempty" doc:"What could not be read"`
	CreatedAt time.Time `json:"created_at"`
}

// A NewDocumentSource names a document to add to an area.
type NewDocumentSource struct {
	Record string `json:"record" doc:"Its id"`
}

// An AreaShare is one person's access to an area.
type AreaShare struct {
	Person string `json:"person"`
	Name   string `json:"name"`
	Access string `json:"access"`
}

// A NewAreaShare gives access to an area.
type NewAreaShare struct {
	Access string `json:"access" enum:"read,edit"`
}

// A NewArea is an area to create.
type NewArea struct {
	Name string `json:"name"`
}

// An AreaChange holds what is to change.
type AreaChange struct {
	Name     *string `json:"name,omitempty"`
	Everyone *bool   `json:"everyone,omitempty"`
}

// A Passage fits a question, and names its source.
type Passage struct {
	Area   string `json:"area"`
	Source string `json:"source"`
	Place  string `json:"place,omitempty" doc:"Its page or heading"`
	Text   string `json:"text"`
}

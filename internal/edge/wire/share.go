package wire

// A NewWorkspace gets an empty folder of its own.
type NewWorkspace struct {
	Name string `json:"name"`
}

// A Share is one person's access to a workspace.
type Share struct {
	Person string `json:"person"`
	Name   string `json:"name"`
	Access string `json:"access" doc:"own, read, work or publish. Their role may permit less."`
}

// A NewShare gives a person access, or changes theirs.
type NewShare struct {
	Access string `json:"access" doc:"read, work or publish"`
}

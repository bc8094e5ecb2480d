package ui

import (
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
)

// A Request is one request with its form parsed, and the means to answer it. A page ends in Show or Render, and
// an action in Redirect, RedirectBack or RedirectWithNote.
type Request struct {
	*http.Request
	Writer http.ResponseWriter
	Who    org.Actor // nobody on a public route
	site   *Site
}

// The headers by which our scripts make themselves known.
const (
	scriptHeader = "Remit-Script"
	openerHeader = "Remit-Page"
)

// FromScript reports whether the script of a page that is already open sent the request: a form, or a look at what
// has changed.
func FromScript(r *http.Request) bool { return r.Header.Get(scriptHeader) != "" }

// FromOpener reports whether open.js sent the request. It stands for the browser's own navigation.
func FromOpener(r *http.Request) bool { return r.Header.Get(openerHeader) != "" }

// IsLiveUpdate reports whether the script of an open page is reading that page again. It uses only the parts that
// are marked as live, so a handler can spare itself the rest.
func (r Request) IsLiveUpdate() bool { return FromScript(r.Request) && r.Method != http.MethodPost }

// Redirect ends an action by going to a page. A script gets htmx's form of a redirect, since fetch would follow a
// 303 unseen. It returns nil, so that a handler can end with it.
func (r Request) Redirect(to string) error {
	if FromScript(r.Request) || FromOpener(r.Request) {
		r.Writer.Header().Set("HX-Redirect", to)
		r.Writer.WriteHeader(http.StatusNoContent)
	} else {
		http.Redirect(r.Writer, r.Request, to, http.StatusSeeOther)
	}
	return nil
}

// RedirectBack ends an action on the page that it came from.
func (r Request) RedirectBack() error {
	from, err := url.Parse(r.Referer())
	if err != nil {
		return r.Redirect("/")
	}
	return r.Redirect(LocalPath(from.RequestURI()))
}

// ID returns the {id} of the route's path.
func (r Request) ID() string { return r.PathValue("id") }

// Page returns the page of a list that the field "cursor" asks for.
func (r Request) Page() store.Page { return store.Page{Cursor: r.FormValue("cursor")} }

// Ticked reports whether a box is ticked, or a button was pressed: whether the field has any value.
func (r Request) Ticked(name string) bool { return r.FormValue(name) != "" }

// Trimmed returns a field without the white space around it.
func (r Request) Trimmed(name string) string { return strings.TrimSpace(r.FormValue(name)) }

// OptionalText returns a trimmed field, or nil if the form does not have it.
func (r Request) OptionalText(name string) *string {
	if !r.Form.Has(name) {
		return nil
	}
	return new(r.Trimmed(name))
}

// OptionalBool returns what a button has set a switch to, or nil if another button was pressed.
func (r Request) OptionalBool(name string) *bool {
	if !r.Form.Has(name) {
		return nil
	}
	return new(r.FormValue(name) == "true")
}

// Lines returns the lines of a text box that are not blank, trimmed. It is never nil.
func (r Request) Lines(name string) []string {
	lines := []string{}
	for line := range strings.Lines(r.FormValue(name)) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Number returns a whole number that a person has typed, or 0 if the field is blank.
func (r Request) Number(name string) (int, error) {
	typed := r.Trimmed(name)
	if typed == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(typed)
	if err != nil {
		return 0, fault.Invalid("%q is not a whole number", typed)
	}
	return n, nil
}

// Uploads returns the files of the field "files".
func (r Request) Uploads() ([]chat.Upload, error) {
	if r.MultipartForm == nil {
		return nil, nil
	}
	var uploads []chat.Upload
	for _, header := range r.MultipartForm.File["files"] {
		data, err := readUpload(header)
		if err != nil {
			return nil, fmt.Errorf("reading the upload %q: %w", header.Filename, err)
		}
		uploads = append(uploads, chat.Upload{Name: header.Filename, Data: data})
	}
	return uploads, nil
}

func readUpload(header *multipart.FileHeader) ([]byte, error) {
	file, err := header.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

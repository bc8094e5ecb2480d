package check

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
)

// maxLine bounds the memory for one line. JSON spells a byte in six at most, so
// it leaves room for the longest command that the judge takes, and for other keys.
const maxLine = 16 * judge.MaxBytes

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// A pausingReader calls pause before each read, which may have to wait.
type pausingReader struct {
	io.Reader
	pause func() error
}

func (r pausingReader) Read(p []byte) (int, error) {
	if err := r.pause(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// stream answers each line that is not blank. Whoever waits for an answer gets
// it, and what they send next is judged against the files as they are then.
func (c checker) stream(in io.Reader, out io.Writer) error {
	var j *judge.Judge
	writer := bufio.NewWriterSize(out, 64<<10)
	encoder := newEncoder(writer)
	beforeWaiting := func() error {
		j = nil // it caches what it has seen of the files
		return writer.Flush()
	}
	reader := bufio.NewReaderSize(pausingReader{in, beforeWaiting}, 256<<10)
	var line []byte
	for {
		var readErr error
		line, readErr = readLine(reader, line[:0])
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return fmt.Errorf("reading a line: %w", readErr)
		}
		if j == nil {
			j = judge.New(c.scope)
		}
		if text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(text) > 0 || len(line) > maxLine {
			if err := encoder.Encode(c.answer(j, text, len(line))); err != nil {
				return fmt.Errorf("printing a verdict: %w", err)
			}
		}
		if readErr != nil {
			return writer.Flush()
		}
	}
}

// readLine reads a whole line, but keeps little more than maxLine of it.
func readLine(r *bufio.Reader, line []byte) ([]byte, error) {
	for {
		part, err := r.ReadSlice('\n')
		if len(line) <= maxLine {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (c checker) answer(j *judge.Judge, line []byte, size int) answer {
	if size > maxLine {
		return refusal("it is longer than 4 MiB, and the limit of a command is 256 KiB")
	}
	if !utf8.Valid(line) {
		return refusal("it is not UTF-8")
	}
	var request struct {
		Command *string `json:"command"`
		Shell   string  `json:"shell"`
	}
	if err := json.Unmarshal(line, &request); err != nil {
		return refusal(whyUnreadable(err))
	}
	switch {
	case request.Command == nil:
		return refusal(`it has no "command"`)
	case request.Shell == "":
		return c.check(j, c.shell, *request.Command)
	}
	shell, err := judge.ParseShell(request.Shell)
	if err != nil {
		return refusal(err.Error())
	}
	return c.check(j, shell, *request.Command)
}

// whyUnreadable words the error of decoding a line.
func whyUnreadable(err error) string {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return "it is not JSON (" + err.Error() + ")"
	case wrong.Field == "":
		return "it is not a JSON object"
	}
	return fmt.Sprintf("its %q is not a string", wrong.Field)
}

func refusal(why string) answer {
	return answer{
		Verdict:  policy.Deny,
		Class:    policy.Forbidden,
		Reason:   "The line cannot be judged: " + why + ".",
		Findings: []policy.Finding{},
	}
}

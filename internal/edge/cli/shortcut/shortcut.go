//go:build unix

package shortcut

import (
	"cmp"
	"io"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const (
	maxEvent = 1 << 20         // beside a larger one, the start costs little
	patience = 2 * time.Minute // leaves the command time within the client's shortest time-out
)

func init() {
	client, keepPrompts, ok := hookArguments(os.Args[1:])
	if !ok || os.Getenv("REMIT_URL") != "" {
		return
	}
	var err error
	taken, err = io.ReadAll(io.LimitReader(os.Stdin, maxEvent))
	if err != nil || len(taken) == maxEvent {
		return
	}

	query := "keep_prompts=" + strconv.FormatBool(keepPrompts) + "&project=" + escape(os.Getenv("CLAUDE_PROJECT_DIR"))
	printed, ok := final(post(dataFolder(), "/api/v1/hooks/"+client+"?"+query, taken))
	if !ok {
		return
	}
	if _, err := os.Stdout.WriteString(printed); err != nil {
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// hookArguments accepts only the two forms that `remit connect` writes: hook CLIENT [--keep-prompts].
func hookArguments(args []string) (client string, keepPrompts, ok bool) {
	if len(args) == 3 && args[2] == "--keep-prompts" {
		args, keepPrompts = args[:2], true
	}
	if len(args) != 2 || args[0] != "hook" || !isWord(args[1]) {
		return "", false, false
	}
	return args[1], keepPrompts, true
}

// dataFolder is home.Dir, or nothing.
func dataFolder() string {
	if dir := os.Getenv("REMIT_HOME"); dir != "" {
		return dir
	}
	user := os.Getenv("HOME")
	if user == "" || runtime.GOOS == "darwin" {
		return ""
	}
	return cmp.Or(os.Getenv("XDG_DATA_HOME"), user+"/.local/share") + "/remit"
}

// server is home.Home.Server, for one that listens on 127.0.0.1. Without one the port is 0.
func server(dir string) (port int, token string) {
	ready, err := os.Open(dir + "/ready")
	if err != nil {
		return 0, ""
	}
	defer ready.Close()
	if dir == "" || syscall.Flock(int(ready.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != syscall.EWOULDBLOCK {
		return 0, "" // something else may have taken a dead server's port
	}
	announced, _ := os.ReadFile(dir + "/server.json") // what cannot be read holds no port
	_, rest, _ := cut(string(announced), `{"url":"http://127.0.0.1:`)
	digits, _, _ := cut(rest, `"`)
	port, _ = strconv.Atoi(digits)
	line, _ := os.ReadFile(dir + "/agent-token") // without it the server refuses
	token, _, _ = cut(string(line), "\n")
	return port, token
}

// post returns the server's whole response, or nothing. In HTTP/1.0 that ends with the connection, and has no chunks.
func post(dir, path string, body []byte) string {
	port, token := server(dir)
	if port == 0 {
		return ""
	}
	conn, err := dial(port)
	if err != nil {
		return ""
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return ""
	}
	head := "POST " + path + " HTTP/1.0\r\n" +
		"Host: 127.0.0.1:" + strconv.Itoa(port) + "\r\n" +
		"Authorization: Bearer " + token + "\r\n" +
		"Content-Type: application/json\r\n" +
		"Content-Length: " + strconv.Itoa(len(body)) + "\r\n\r\n"
	if _, err := conn.WriteString(head + string(body)); err != nil {
		return ""
	}
	response, _ := io.ReadAll(conn) // final knows a cut one
	return string(response)
}

// dial connects to a port on 127.0.0.1. The socket does not block, since only then can it have a deadline.
func dial(port int) (*os.File, error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Connect(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}); err != nil {
		_ = syscall.Close(fd)
		return nil, err
	}
	if err := syscall.SetNonblock(fd, true); err != nil {
		_ = syscall.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "server"), nil
}

// final returns what to print, if the response holds a whole wire.HookReply that is done. Its JSON is one line.
func final(response string) (printed string, ok bool) {
	head, body, _ := cut(response, "\r\n\r\n")
	if !starts(head, "HTTP/1.0 200 ") {
		return "", false
	}
	const prefix = `{"state":"done","print":`
	if line, rest, whole := cut(body, "}\n"); whole && rest == "" && starts(line, prefix) {
		return line[len(prefix):] + "\n", true
	}
	return "", body == `{"state":"done"}`+"\n"
}

func starts(s, prefix string) bool { return len(s) >= len(prefix) && s[:len(prefix)] == prefix }

func cut(s, sep string) (before, after string, found bool) {
	for i := range len(s) {
		if starts(s[i:], sep) {
			return s[:i], s[i+len(sep):], true
		}
	}
	return s, "", false
}

func isWord(s string) bool {
	for _, r := range s {
		if r < 'a' || r > 'z' {
			return false
		}
	}
	return s != ""
}

func escape(s string) string {
	const digits = "0123456789abcdef"
	var escaped []byte
	for _, b := range []byte(s) {
		escaped = append(escaped, '%', digits[b>>4], digits[b&15])
	}
	return string(escaped)
}

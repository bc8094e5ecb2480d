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
	keepPrompts := len(os.Args) == 4 && os.Args[3] == "--keep-prompts"
	if len(os.Args) != 3 && !keepPrompts || os.Args[1] != "hook" || !isWord(os.Args[2]) || os.Getenv("REMIT_URL") != "" {
		return
	}
	var err error
	taken, err = io.ReadAll(io.LimitReader(os.Stdin, maxEvent))
	if err != nil || len(taken) == maxEvent {
		return
	}
	path := "/api/v1/hooks/" + os.Args[2] + "?keep_prompts=" + strconv.FormatBool(keepPrompts) + "&project=" + escape(os.Getenv("CLAUDE_PROJECT_DIR"))
	if printed, ok := final(post(dataFolder(), path, taken)); ok {
		if _, err := os.Stdout.WriteString(printed); err != nil {
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
}

// dataFolder is home.Dir, or nothing.
func dataFolder() string {
	if dir, user := os.Getenv("REMIT_HOME"), os.Getenv("HOME"); dir != "" || user == "" || runtime.GOOS == "darwin" {
		return dir
	}
	return cmp.Or(os.Getenv("XDG_DATA_HOME"), os.Getenv("HOME")+"/.local/share") + "/remit"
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
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return ""
	}
	err = cmp.Or(syscall.Connect(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}), syscall.SetNonblock(fd, true))
	conn := os.NewFile(uintptr(fd), "server")
	defer conn.Close()
	if err != nil || conn.SetDeadline(time.Now().Add(patience)) != nil {
		return ""
	}
	if _, err := conn.WriteString("POST " + path + " HTTP/1.0\r\nHost: 127.0.0.1:" + strconv.Itoa(port) + "\r\nAuthorization: Bearer " + token +
		"\r\nContent-Type: application/json\r\nContent-Length: " + strconv.Itoa(len(body)) + "\r\n\r\n" + string(body)); err != nil {
		return ""
	}
	response, _ := io.ReadAll(conn) // final knows a cut one
	return string(response)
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

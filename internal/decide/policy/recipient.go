package policy

import (
	"net/url"
	"slices"
	"strings"
)

// SendPersonal starts the target of a finding about personal data. Its recipients follow.
const SendPersonal = "send personal data to"

// sendingOperations are the operations whose words say where they send, each with the
// function that picks those words from the ones after it.
var sendingOperations = []struct {
	operations []string
	pick       func(words []string) []string
}{
	{[]string{"curl", "wget", "mail", "mailx", "sendmail", SendPersonal}, everyWord},
	{[]string{"POST", "PUT", "PATCH", "DELETE", "git push", "ssh", "sftp"}, firstWord},
	{[]string{"scp", "rsync"}, remotePaths},
}

func everyWord(words []string) []string { return words }

func firstWord(words []string) []string { return words[:1] }

// remotePaths picks the words of the form host:path.
func remotePaths(words []string) []string {
	return slices.DeleteFunc(words, func(word string) bool { return !strings.Contains(word, ":") })
}

// Remote reports whether the operation is one that names where it sends.
func (f Finding) Remote() bool { return len(f.addresses()) > 0 }

// Recipients returns where an operation sends: hosts, a git remote or e-mail addresses.
// If its words do not say, the operation itself counts as the recipient.
func (f Finding) Recipients() []string {
	if addresses := f.addresses(); len(addresses) > 0 {
		return addresses
	}
	return []string{f.Target}
}

func (f Finding) addresses() []string {
	var addresses []string
	for _, a := range sendingOperations {
		for _, operation := range a.operations {
			rest, ok := strings.CutPrefix(f.Target, operation+" ")
			if !ok || strings.TrimSpace(rest) == "" {
				continue
			}
			for _, word := range a.pick(strings.Fields(rest)) {
				addresses = append(addresses, address(word, strings.Contains(operation, "mail")))
			}
		}
	}
	return addresses
}

// address returns the host of a URL or of user@host:path, or an e-mail address whole.
func address(word string, mail bool) string {
	if mail {
		return strings.ToLower(word)
	}
	link := word
	if !strings.Contains(word, "://") {
		host, _, _ := strings.Cut(word, ":")
		if strings.Contains(word[len(host):], "@") {
			return word // user:password@host to some programs, and host:path to others
		}
		link = "//" + host
	}
	u, err := url.Parse(link)
	if err != nil || u.Hostname() == "" {
		return word
	}
	return strings.ToLower(u.Hostname())
}

// Recipient tidies a recipient as a person typed it. Of a URL, only the host counts.
func Recipient(typed string) string {
	typed = strings.Join(strings.Fields(typed), " ")
	if strings.Trim(typed, "/") == "" {
		return ""
	}
	if strings.Contains(typed, " ") {
		return typed
	}
	isMail := !strings.Contains(typed, ":") && strings.Contains(typed, "@")
	return address(typed, isMail)
}

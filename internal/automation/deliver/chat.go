package deliver

import (
	"regexp"
	"strings"
)

// A chatPost is the body of a request to an incoming webhook of Mattermost or Slack.
type chatPost struct {
	Text string `json:"text"`
	// Slack would otherwise fetch the addresses that a model wrote.
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
}

// The most characters in one post. Slack cuts at 40,000, and escaping makes at most five of one.
const (
	mattermostLimit = 16_383
	slackLimit      = 8_000
)

var (
	slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// live matches what Mattermost makes a mention of: any @name, also written as an entity, and Slack's forms.
	live = regexp.MustCompile(`(?i)@|<[!#]|&(?:#0*64|#x0*40|commat);`)
)

// chatPosts makes text safe to post, in as many parts as it needs.
func chatPosts(kind Kind, text string) (posts []chatPost) {
	// A space without width ends the mention, and leaves the text as it reads.
	text = live.ReplaceAllStringFunc(text, func(start string) string { return start[:1] + "\u200b" + start[1:] })
	if kind == Slack {
		for _, part := range split(text, slackLimit) {
			posts = append(posts, chatPost{Text: slackText.Replace(part)})
		}
		return posts
	}
	// Mattermost would have each reader's browser load a picture from wherever the model says.
	for _, part := range split(strings.ReplaceAll(text, "![", "!\u200b["), mattermostLimit) {
		posts = append(posts, chatPost{Text: part})
	}
	return posts
}

// split cuts text into parts of at most limit characters, after a line or a word where it can.
func split(text string, limit int) (parts []string) {
	rest := []rune(text)
	for len(rest) > limit {
		part := string(rest[:limit])
		for _, gap := range []string{"\n", " "} {
			if i := strings.LastIndex(part, gap); i > len(part)/2 {
				part = part[:i+1]
				break
			}
		}
		parts, rest = append(parts, part), rest[len([]rune(part)):]
	}
	return append(parts, string(rest))
}

package markdown_test

import (
	"strings"
	"testing"

	"remit/internal/edge/web/markdown"
)

func TestRender(t *testing.T) {
	const imageLink = `<p><a href="https://a.test/c.png?k=1" rel="noreferrer noopener" target="_blank">Image: chart</a></p>`
	const table = "<table>\n<thead>\n<tr>\n<th align=\"right\">a</th>\n</tr>\n</thead>\n" +
		"<tbody>\n<tr>\n<td align=\"right\">1</td>\n</tr>\n</tbody>\n</table>"
	for source, want := range map[string]string{
		"**bold** and `<b>`":                 "<p><strong>bold</strong> and <code>&lt;b&gt;</code></p>",
		"<script>alert(1)</script>":          "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"a List<T> <img src=x onerror=f()>":  "<p>a List&lt;T&gt; &lt;img src=x onerror=f()&gt;</p>",
		"[a](javascript:alert(1))":           "<p>a</p>",
		"[a](/approvals)":                    "<p>a</p>",
		"![chart](https://a.test/c.png?k=1)": imageLink,
		"```html\"><x\n<i>\n```":             "<pre><code>&lt;i&gt;\n</code></pre>",
		"left\u202eright":                    `<p>left\u{202E}right</p>`,
		"| a |\n|--:|\n| 1 |":                table,
		"<b>" + strings.Repeat("[", 200_000): "<pre>&lt;b&gt;" + strings.Repeat("[", 200_000) + "</pre>",
	} {
		if got := strings.TrimSpace(markdown.Render(source)); got != want {
			t.Errorf("%.60q: got %.200q, want %.200q", source, got, want)
		}
	}
}

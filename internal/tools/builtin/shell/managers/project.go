package managers

import (
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/lib/text"
)

// projectFiles are a project's files of settings, also those of the tools for which no sign-in is ever withheld.
var projectFiles = append(slices.Clone(inFolders), source{"bun poetry", "bunfig.toml poetry.toml", filterTOML})

// IsProjectFile reports, by its name, whether a file holds the settings that a tool reads where it runs.
func IsProjectFile(path string) bool { return projectFormat(path) != nil }

func projectFormat(path string) format {
	path = filepath.ToSlash(path)
	for _, source := range projectFiles {
		for name := range strings.FieldsSeq(source.paths) {
			if folder, ok := strings.CutSuffix(path, name); ok && strings.HasSuffix(folder, "/") {
				return source.format
			}
		}
	}
	return nil
}

// SecretsIn returns the secrets in the text of such a file. If the file is broken, it looks at each line by itself.
func SecretsIn(path, content string) []string {
	filter := projectFormat(path)
	if filter == nil {
		return nil
	}
	s := &Settings{}
	content = text.LineEnds(content)
	keep := func(keys []string, value string) string {
		if len(keys) == 0 {
			s.noteComment(value)
			return value
		}
		return s.strip(keys, value)
	}
	if _, err := filter(content, keep); err != nil {
		_, _ = filterLines(content, keep) // which never fails
	}
	return append(s.Secrets, tokensInKeys(content)...)
}

// noteComment finds the secret of a setting that was commented out.
func (s *Settings) noteComment(remark string) {
	s.strip([]string{"address"}, remark)
	s.Secrets = append(s.Secrets, tokensInRemark(remark)...)
	m := setting.FindStringSubmatch(strings.Trim(remark, " \t\n#;"))
	if m != nil && secretInComment.MatchString(remark) && !strings.Contains(unquote(m[2]), " ") { // or else it is a sentence
		s.strip(splitKey(unquote(m[1])), unquote(m[2]))
	}
}

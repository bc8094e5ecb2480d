package shell

import (
	"maps"
	"slices"

	"remit/internal/tools/builtin/tokens"
	"remit/internal/work/tool"
)

// handedOut returns what is secret in the files that the workspace's programs have been given, or are
// remembered as allowed, but for those that a call may show. A program may have written it to a log or a copy.
func handedOut(env tool.Env, mayShow func(file string) bool) tokens.Set {
	files := slices.Compact(slices.Sorted(slices.Values(slices.Concat(env.Given, env.Allowed))))
	set := tokens.Set{}
	for _, file := range slices.DeleteFunc(files, mayShow) {
		content := textOf(file)
		maps.Copy(set, tokens.NewSet(content, sureSecretsIn(content)))
	}
	return set
}

package judge

import "testing"

func TestOnlyPlainLinesNameAllThatTheyChange(t *testing.T) {
	scope := newMachine(t)
	for line, want := range map[string]bool{
		"mkdir a; cd a": false, "head -c 9 x > y; cp y z": false, "touch x": false, "git init -q; git add x; git commit -m x": false,
		"sed -i s/a/b/ x": false, "cat x | sort | tee y": false, "sh -c 'mv a b'": false, "printf x >> y": false,
		"git checkout -b a": false, "git switch -c a": false, "git stash": false, "git restore x": false, "tar tf x.tar": false,
		"sh x.sh": true, "make": true, "unzip x.zip": true, "sqlite3 x.db .restore": true,
		"git checkout main": true, "git checkout -b a main": true, "git": true, "cp -al a b": true, "env unzip x.zip": true,
		"echo x.zip | xargs unzip": true, "find . -exec gunzip {} +": true, "sed -f edits x": true,
	} {
		if got := New(scope).Command(Bash, line).Unforeseen; got != want {
			t.Errorf("%s: Unforeseen is %v", line, got)
		}
	}
}

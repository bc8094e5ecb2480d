package reads

import "testing"

func TestOnly(t *testing.T) {
	for line, want := range map[string]bool{
		`ls -la`: true, `cd src && grep -rn "a b" *.go 2>/dev/null | head -5; wc -l < f 2>&1`: true,
		`echo x > f`: false, `echo x >&f`: false, `cat <> f`: false, `ls $(touch f)`: false, `ls "$(touch f)"`: false, `cat <(touch f)`: false,
		`PATH=. ls`: false, `./ls`: false, `ls; sort -o f f`: false, `ls() { touch f; }; ls`: false, `git status`: false, `ls "`: false,
		`find . -name '*.go' | sort -r | uniq -c`: true, `sed -n '1,200p' a.go`: true, `rg -n "a b" src`: true,
		`find . -delete`: false, `find . -de'le'"te"`: false, `find . -de\lete`: false, `find . $'\x2ddelete'`: false, `find *`: false,
		`find . -{delete,print}`: false, `find . -fprintf f x`: false, `rg --pre=./x a`: false, `sort -ro f`: false, `sort --out=f`: false,
		`uniq a b`: false, `sed -n '1w f' a`: false, `sed -n 1p -i a`: false, `sed -n 1p *`: false, `sed -i 1p a`: false,
	} {
		if got := Only(line); got != want {
			t.Errorf("%s: got %t", line, got)
		}
	}
}

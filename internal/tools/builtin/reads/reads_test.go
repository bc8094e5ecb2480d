package reads

import "testing"

func TestOnly(t *testing.T) {
	for line, want := range map[string]bool{
		`ls -la`: true, `cd src && grep -rn "a b" *.go 2>/dev/null | head -5; wc -l < f 2>&1`: true,
		`echo x > f`: false, `echo x >&f`: false, `cat <> f`: false,
		`ls $(touch f)`: false, `ls "$(touch f)"`: false, `cat <(touch f)`: false,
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

func TestASecretIsReadWithAProgramOnlyIfNoOtherCanReadIt(t *testing.T) {
	for line, program := range map[string]string{
		`ssh -i key h uptime`: "ssh", `cd a && LC_ALL=C /usr/bin/ssh -i key h "ls; w" 2>&1 | tail -n 5`: "ssh",
		"for h in a b; do ssh \\\n -i key $h; done": "ssh", `scp -i key a h: && scp -i key b h:`: "scp",
		`ssh -i key h; cat key`: "", `ssh -i key h; tail -5 key`: "", `ssh -i key h; tail < key`: "", `ssh -i key h; echo $(cat key)`: "",
		`ssh -i key h; echo $(<key)`: "", `timeout 5 ssh -i key h`: "", `sh -c 'ssh -i key h'`: "", `eval cat key`: "",
		`find key -exec cat {} +`: "", `"$P" key`: "", `ssh "`: "",
	} {
		if got := soleProgram(line); got != program {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

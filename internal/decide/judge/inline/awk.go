package inline

// Awk returns what an awk program does beyond printing: system, pipes and redirects with literal operands.
func Awk(code string) (acts []Act) {
	r := reader{tokens: dialect{comments: []string{"#"}, regexps: true}.lex(code)}
	printing := false
	for i, t := range r.tokens {
		next := r.at(i + 1)
		if r.at(i+2).kind != mark {
			next.text += Unknown // awk joins what stands side by side
		}
		switch {
		case t.is("print") || t.is("printf"):
			printing = true
		case t.is(";") || t.is("}") || t.is("\n"):
			printing = false
		case t.is("system") && r.at(i+1).is("("):
			code := Unknown
			if r.at(i+2).kind == str {
				code = r.at(i + 2).text
				if !r.at(i + 3).is(")") {
					code += Unknown
				}
			}
			acts = append(acts, Act{Kind: Shell, Text: code})
		case t.is("|") && r.at(i+1).is("getline") && r.at(i-1).kind == str:
			acts = append(acts, Act{Kind: Shell, Text: r.at(i - 1).text})
		case next.kind != str:
		case printing && t.is("|") && !r.at(i-1).is("|"):
			acts = append(acts, Act{Kind: Shell, Text: next.text})
		case printing && t.is(">"):
			acts = append(acts, Act{Kind: Write, Text: next.text})
		case t.is("<") && (r.at(i-1).is("getline") || r.at(i-2).is("getline")):
			acts = append(acts, Act{Kind: Read, Text: next.text})
		}
	}
	return acts
}

package inline

// Awk returns what an awk program does beyond printing: system, pipes and redirects with literal operands.
func Awk(code string) []Act {
	r := reader{tokens: dialect{comments: []string{"#"}, regexps: true}.lex(code)}
	var acts []Act
	printing := false // only after print do | and > redirect
	for i, t := range r.tokens {
		switch {
		case t.isAny("print", "printf"):
			printing = true
		case t.isAny(";", "}", "\n"):
			printing = false
		case t.is("system") && r.at(i+1).is("("):
			acts = append(acts, Act{Kind: Shell, Text: r.awkCommand(i + 2)})
		case t.is("|") && r.at(i+1).is("getline") && r.at(i-1).kind == str:
			acts = append(acts, Act{Kind: Shell, Text: r.at(i - 1).text})
		case r.at(i+1).kind == str:
			if kind := r.awkRedirect(i, printing); kind != none {
				acts = append(acts, Act{Kind: kind, Text: r.awkOperand(i + 1)})
			}
		}
	}
	return acts
}

// awkCommand returns the argument of system, which starts at i.
func (r *reader) awkCommand(i int) string {
	if r.at(i).kind != str {
		return Unknown
	}
	if !r.at(i + 1).is(")") {
		return r.at(i).text + Unknown
	}
	return r.at(i).text
}

// awkRedirect says what the token at i does with the string after it, if it is a redirect.
func (r *reader) awkRedirect(i int, printing bool) Kind {
	t := r.at(i)
	switch {
	case printing && t.is("|") && !r.at(i-1).is("|"):
		return Shell
	case printing && t.is(">"):
		return Write
	case t.is("<") && (r.at(i-1).is("getline") || r.at(i-2).is("getline")):
		return Read
	}
	return none
}

// awkOperand returns the string at i. Awk joins what stands side by side, so a value after it makes its end unknown.
func (r *reader) awkOperand(i int) string {
	if r.at(i+1).kind != punctuation {
		return r.at(i).text + Unknown
	}
	return r.at(i).text
}

package knowledge

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// maxTerm bounds a term's letters. More tell no words apart.
const maxTerm = 40

// spellings makes one of the ways to write German without its letters.
var spellings = strings.NewReplacer("ae", "a", "oe", "o", "ue", "u")

// terms returns a text's words, sorted and each once, without case, accents and ligatures.
// In scripts that put no space between words, each character is one.
func terms(s string) []string {
	var b strings.Builder
	for _, r := range cases.Fold().String(norm.NFKD.String(s)) {
		switch {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			b.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.L, unicode.N, unicode.Mc):
			b.WriteRune(r)
		default:
			b.WriteByte(' ')
		}
	}
	words := strings.Fields(spellings.Replace(b.String()))
	for i, word := range words {
		if letters := []rune(word); len(letters) > maxTerm {
			words[i] = string(letters[:maxTerm])
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// stem returns the start of a word that its other forms share, in languages that inflect
// at the end, or "" for a number or a short word. It needs to know no language.
func stem(word string) string {
	letters := []rune(word)
	if len(letters) < 3 || strings.ContainsFunc(word, unicode.IsDigit) {
		return ""
	}
	keep := min(max(len(letters)-2, 4), 6, len(letters))
	if len(letters) == 4 && strings.ContainsRune("seаяыиуюе", letters[3]) {
		keep = 3
	}
	return string(letters[:keep])
}

// fillers are the articles, pronouns, prepositions, conjunctions and auxiliaries of English, German and
// Russian. They say nothing of a question's subject, however rare they are in a small area.
var fillers = sync.OnceValue(func() []string {
	return terms(`a an the this that these those i me my we us our you your he his she her it its they them their there
	what which who whom whose when where why how much many and or but if not no of to in on at by for from with about as into
	is am are was were be been do does did have has had can could shall should will would may must
	der die das den dem des ein eine einen einem einer eines ich mich mir mein meine wir uns unser unsere du er sie es ihr sich man
	was wer wen wem wann wo warum wie viel viele welche welcher welches und oder aber wenn dass nicht kein keine
	von vom zu zum zur im am auf aus bei mit nach für über um ist sind bin wird werden wurde hat haben habe kann können muss soll darf gibt
	я мне меня мой мы нам наш вы вам он она оно они его её их это этот что кто когда где куда почему как какой какая какие какого сколько
	и или а но если ли не ни в во на с со к по о об от до из за для у при быть был была было будет есть может можно нужно`)
})

// telling returns the words that are no fillers or, if there are none, all.
func telling(words []string) []string {
	if kept := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return slices.Contains(fillers(), w) }); len(kept) > 0 {
		return kept
	}
	return words
}

package memory

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxTerms is how many fit a termSet.
const maxTerms = 32

// termSet has a bit for each term of a query.
type termSet uint32

// query holds, for each term, the spellings that count as a match.
type query [][][]byte

// particles end Korean words by their role in the sentence, the longest first.
var particles = strings.Fields("에서는 으로는 했는지 에서 에게 으로 까지 부터 하는 하기 했던 했다 한다 이다 은 는 이 가 을 를 에 의 로 와 과 도 만")

// parse splits words into terms that match however the text inflects them.
func parse(words string) query {
	var terms []string
	separates := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) && r != '_'
	}
	for _, word := range strings.FieldsFunc(strings.ToLower(norm.NFC.String(words)), separates) {
		runes := []rune(word)
		if len(runes) <= 2 || !unicode.In(runes[0], unicode.Han, unicode.Hiragana, unicode.Katakana) {
			terms = append(terms, stem(word))
			continue
		}
		// These scripts put no spaces between words.
		for i := range len(runes) - 1 {
			terms = append(terms, string(runes[i:i+2]))
		}
	}
	slices.Sort(terms)
	var q query
	for _, term := range slices.Compact(terms) {
		first, size := utf8.DecodeRuneInString(term)
		spellings := []string{term, norm.NFD.String(term)}
		if size > 1 || len(term) > utf8.RuneCountInString(term) {
			spellings = append(spellings, string(unicode.ToUpper(first))+term[size:], strings.ToUpper(term))
		}
		var folded [][]byte
		for _, spelling := range slices.Compact(slices.Sorted(slices.Values(spellings))) {
			folded = append(folded, fold(nil, []byte(spelling)))
		}
		q = append(q, folded)
	}
	return q[:min(len(q), maxTerms)]
}

func stem(word string) string {
	for _, particle := range particles {
		if rest, ok := strings.CutSuffix(word, particle); ok && (utf8.RuneCountInString(rest) >= 2 || isShortNoun(rest, particle)) {
			return rest
		}
	}
	for _, ending := range []string{"ing", "ed", "es", "s"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 4 {
			return rest
		}
	}
	return word
}

// isShortNoun reports whether one syllable before a particle is surely a word: it ends
// in a consonant, and few words end as the particle does. So 값을 is cut, and 마을 is not.
func isShortNoun(syllable, particle string) bool {
	const lettersWithFinal = 3
	return utf8.RuneCountInString(norm.NFD.String(syllable)) == lettersWithFinal && slices.Contains([]string{"은", "을", "에", "에서", "으로"}, particle)
}

// fold lowers ASCII only, which is fast and keeps every offset. Other letters are
// matched by their spellings.
func fold(buffer, text []byte) []byte {
	buffer = slices.Grow(buffer[:0], len(text))[:len(text)]
	for i, b := range text {
		if b-'A' < 26 {
			b += 'a' - 'A'
		}
		buffer[i] = b
	}
	return buffer
}

// index returns where a term first stands in folded text, or -1.
func (q query) index(term int, folded []byte) int {
	for _, spelling := range q[term] {
		if i := bytes.Index(folded, spelling); i >= 0 {
			return i
		}
	}
	return -1
}

// match returns the terms that stand in folded text.
func (q query) match(folded []byte) (found termSet) {
	for term := range q {
		if q.index(term, folded) >= 0 {
			found |= 1 << term
		}
	}
	return found
}

package secret

import (
	"slices"
	"strings"
)

const (
	// anchor is how many bytes of an entry index it, and so the shortest entry.
	anchor = 4
	// standsAlone is the length below which an entry matches only a whole word.
	standsAlone = 8
	filterBits  = 16
)

// A dictionary finds any of many texts in one pass.
type dictionary struct {
	// leads maps each entry to the length of the part in front of its secret.
	leads map[string]int
	// lengths lists, in order, the lengths of the entries that begin alike.
	lengths map[uint32][]int
	// filter spares most positions a look into the maps.
	filter [1 << filterBits / 8]byte
}

func anchorOf(text string) (key, bit uint32) {
	key = uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
	return key, key * 2654435761 >> (32 - filterBits)
}

// add reports whether the entry is new.
func (d *dictionary) add(lead, value string) bool {
	entry := lead + value
	if _, ok := d.leads[entry]; ok || len(entry) < anchor {
		return false
	}
	if d.leads == nil {
		d.leads, d.lengths = map[string]int{}, map[uint32][]int{}
	}
	d.leads[entry] = len(lead)
	key, bit := anchorOf(entry)
	d.filter[bit/8] |= 1 << (bit % 8)
	if i, found := slices.BinarySearch(d.lengths[key], len(entry)); !found {
		d.lengths[key] = slices.Insert(d.lengths[key], i, len(entry))
	}
	return true
}

func (d *dictionary) find(text string) (spans []span) {
	for i := 0; len(d.leads) > 0 && i+anchor <= len(text); i++ {
		key, bit := anchorOf(text[i:])
		if d.filter[bit/8]&(1<<(bit%8)) == 0 {
			continue
		}
		for _, length := range d.lengths[key] {
			end := i + length
			if end > len(text) {
				break
			}
			lead, ok := d.leads[text[i:end]]
			if ok && (lead == 0 && length >= standsAlone || startsWord(text, i) && (end == len(text) || !isWord(text[end]))) {
				spans = append(spans, span{i + lead, end})
			}
		}
	}
	return spans
}

// begun returns where the secret starts if text ends inside an entry, and otherwise
// the length of text.
func (d *dictionary) begun(text string) int {
	for i := max(0, len(text)-maxValue); i+anchor <= len(text); i++ {
		key, _ := anchorOf(text[i:])
		if lengths := d.lengths[key]; len(lengths) == 0 || lengths[len(lengths)-1] <= len(text)-i {
			continue
		}
		for entry, lead := range d.leads {
			if strings.HasPrefix(entry, text[i:]) {
				return min(i+lead, len(text))
			}
		}
	}
	return len(text)
}

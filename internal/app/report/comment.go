package report

import (
	"cmp"
	"slices"
)

const (
	// commentLimit keeps Markdown within a pull request's comment, which GitHub ends at 65,536 characters.
	commentLimit = 60_000
	// footerRoom is kept for the words on what was left out.
	footerRoom = 500
)

// A comment is Markdown that leaves out what matters least, when not all of it fits.
type comment struct {
	title    string
	chapters []*chapter
}

// A chapter is entries under a heading. With no entry left it is not printed.
type chapter struct {
	// heading is shared by the chapters that follow one another and have the same.
	heading string
	// summary, which is HTML, makes the chapter one that opens on a click.
	summary string
	entries []*entry
	opened  bool
}

// An entry is printed whole, or not at all.
type entry struct {
	topic
	text    string
	chapter *chapter
	fits    bool
}

// A topic is a kind of entry. Those of a lower rank get their room first.
type topic struct {
	rank int
	noun string
}

func (c *comment) chapter(heading, summary string) *chapter {
	c.chapters = append(c.chapters, &chapter{heading: heading, summary: summary})
	return c.chapters[len(c.chapters)-1]
}

func (ch *chapter) add(about topic, write func(*page)) {
	p := newPage(false)
	write(p)
	ch.entries = append(ch.entries, &entry{topic: about, text: p.text.String(), chapter: ch})
}

func (ch *chapter) line(about topic, text string) {
	ch.add(about, func(p *page) { p.printf("%s", text) })
}

// chapterMarkup is at least the bytes that print puts around a heading and a summary.
const chapterMarkup = 60

// allot gives out the room, and words what got none.
func (c *comment) allot() (leftOut []string) {
	var entries []*entry
	for _, ch := range c.chapters {
		entries = append(entries, ch.entries...)
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.rank, b.rank) })
	room := commentLimit - footerRoom - len(c.title)
	for _, e := range entries {
		size := len(e.text)
		if !e.chapter.opened {
			size += len(e.chapter.heading) + len(e.chapter.summary) + chapterMarkup
		}
		if size <= room {
			room, e.fits, e.chapter.opened = room-size, true, true
		}
	}
	for _, alike := range groupBy(filter(entries, func(e *entry) bool { return !e.fits }), func(e *entry) string { return e.noun }) {
		leftOut = append(leftOut, count(len(alike), alike[0].noun))
	}
	return leftOut
}

func (c *comment) print() *page {
	p := newPage(false)
	p.printf("### %s", c.title)
	if leftOut := c.allot(); len(leftOut) > 0 {
		p.gap()
		p.printf("**Left out, to fit in a comment:** %s. `-o text --expand` and `-o json` have everything.", enumerate(leftOut))
	}
	heading := ""
	for _, ch := range filter(c.chapters, func(ch *chapter) bool { return ch.opened }) {
		p.gap()
		if ch.heading != heading {
			heading = ch.heading
			p.printf("#### %s\n", heading)
		}
		if ch.summary != "" {
			p.printf("<details><summary>%s</summary>\n", ch.summary)
		}
		for _, e := range filter(ch.entries, func(e *entry) bool { return e.fits }) {
			p.text.WriteString(e.text)
		}
		if ch.summary != "" {
			p.printf("\n</details>")
		}
	}
	return p
}

// Package tty prints text for people: styled, aligned, and unable to steer the terminal.
package tty

import (
	"fmt"
	"strings"

	"golang.org/x/text/width"
)

// A style is the parameter of a terminal's "select graphic rendition" sequence.
type Style string

const (
	Plain   Style = ""
	Bold    Style = "1"
	Faint   Style = "2"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Magenta Style = "35"
	Cyan    Style = "36"
	Alarm   Style = "1;31"
)

// Span is a piece of text in one style.
type Span struct {
	style Style
	Text  string
}

// Text returns a span in the style.
func (s Style) Text(text string) Span { return Span{s, text} }

// Textf is Text with a format.
func (s Style) Textf(format string, args ...any) Span { return Span{s, fmt.Sprintf(format, args...)} }

// Line is one row of output. All text for people is printed as lines, which is where it is made harmless.
type Line []Span

// Paragraph starts a text after a lead, and indents its later lines so that none can pass for one of ours.
func Paragraph(lead Line, indent string, s Style, text string) []Line {
	var lines []Line
	for row := range strings.SplitSeq(strings.TrimRight(text, "\r\n"), "\n") {
		row = strings.ReplaceAll(strings.TrimSuffix(row, "\r"), "\t", "    ")
		lines = append(lines, append(lead, Span{s, row}))
		lead = Line{{Plain, indent}}
	}
	return lines
}

func runeColumns(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// ColumnsOf is the width of a text as it is printed.
func ColumnsOf(text string) (columns int) {
	for _, r := range Harmless(text) {
		columns += runeColumns(r)
	}
	return columns
}

// Padded fills a span with spaces to a width.
func Padded(s Span, columns int) Span {
	s.Text += strings.Repeat(" ", max(0, columns-ColumnsOf(s.Text)))
	return s
}

// Clipped cuts a line so that it takes one row.
func (l Line) Clipped(columns int) (kept Line) {
	for _, part := range l {
		text := Harmless(part.Text)
		for i, r := range text {
			if columns -= runeColumns(r); columns < 0 {
				return append(kept, Span{part.style, text[:i]})
			}
		}
		kept = append(kept, part)
	}
	return kept
}

// Table aligns rows whose spans are cells.
func Table(indent string, rows []Line) []Line {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ColumnsOf(cell.Text))
		}
	}
	aligned := make([]Line, len(rows))
	for r, row := range rows {
		aligned[r] = Line{{Plain, indent}}
		for i, cell := range row {
			if widths[i] > 0 {
				gap := strings.Repeat(" ", widths[i]-ColumnsOf(cell.Text)+2)
				aligned[r] = append(aligned[r], cell, Span{Plain, gap})
			}
		}
	}
	return aligned
}

// Section is a titled table, or nothing if it has no rows.
func Section(title string, rows []Line) []Line {
	if len(rows) == 0 {
		return nil
	}
	return append([]Line{nil, {{Bold, title}}}, Table("  ", rows)...)
}

// Headings is a table's first row.
func Headings(names ...string) (row Line) {
	for _, name := range names {
		row = append(row, Span{Faint, name})
	}
	return row
}

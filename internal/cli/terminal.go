package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// A style is the parameter of a terminal's "select graphic rendition" sequence.
type style string

const (
	plain   style = ""
	bold    style = "1"
	faint   style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	magenta style = "35"
	cyan    style = "36"
	alarm   style = "1;31"
)

// span is a piece of text in one style.
type span struct {
	style style
	text  string
}

func (s style) of(format string, args ...any) span { return span{s, fmt.Sprintf(format, args...)} }

// line is one row of output. All text for people is printed as lines, which is where it is made harmless.
type line []span

// screen is standard output or standard error.
type screen struct {
	out    io.Writer
	colour bool
	// size is nil unless the screen is a terminal that can be redrawn.
	size func() (columns, rows int)
}

func newScreen(out io.Writer) *screen {
	s := &screen{out: out}
	file, ok := out.(*os.File)
	if !ok || !isTerminal(file) || os.Getenv("TERM") == "dumb" {
		return s
	}
	s.colour = os.Getenv("NO_COLOR") == ""
	s.size = func() (int, int) {
		columns, rows, err := term.GetSize(int(file.Fd()))
		if err != nil || columns == 0 || rows == 0 {
			return 80, 24
		}
		return columns, rows
	}
	return s
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (s *screen) render(l line) string {
	var text strings.Builder
	for _, part := range l {
		if s.colour && part.style != plain && part.text != "" {
			text.WriteString("\x1b[" + string(part.style) + "m" + harmless(part.text) + "\x1b[0m")
		} else {
			text.WriteString(harmless(part.text))
		}
	}
	return text.String()
}

func (s *screen) renderAll(lines []line) string {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(strings.TrimRight(s.render(l), " ") + "\n")
	}
	return text.String()
}

func (s *screen) write(text string) {
	_, _ = io.WriteString(s.out, text) // there is nowhere to report a broken screen
}

func (s *screen) print(lines ...line) { s.write(s.renderAll(lines)) }

func (s *screen) printf(format string, args ...any) { s.print(line{plain.of(format, args...)}) }

// printJSON writes a value as JSON, with escapes for the control characters that JSON lets through.
func (s *screen) printJSON(value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(s.out, escape(encoded.String(), func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		return fmt.Sprintf(`\u%04x`, r)
	}))
	return err
}

// harmless spells out the characters that could move the cursor, or reorder or hide text.
func harmless(text string) string {
	return escape(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

func escape(text string, spell func(rune) string) string {
	if !strings.ContainsFunc(text, steersTerminal) && utf8.ValidString(text) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if steersTerminal(r) {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// paragraph starts a text after a lead, and indents its later lines so that none can pass for one of ours.
func paragraph(lead line, indent string, s style, text string) []line {
	var lines []line
	for row := range strings.SplitSeq(strings.TrimRight(text, "\r\n"), "\n") {
		row = strings.ReplaceAll(strings.TrimSuffix(row, "\r"), "\t", "    ")
		lines = append(lines, append(lead, span{s, row}))
		lead = line{{plain, indent}}
	}
	return lines
}

func runeColumns(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func columnsOf(text string) (columns int) {
	for _, r := range harmless(text) {
		columns += runeColumns(r)
	}
	return columns
}

func padded(s span, columns int) span {
	s.text += strings.Repeat(" ", max(0, columns-columnsOf(s.text)))
	return s
}

// clipped cuts a line so that it takes one row.
func (l line) clipped(columns int) (kept line) {
	for _, part := range l {
		text := harmless(part.text)
		for i, r := range text {
			if columns -= runeColumns(r); columns < 0 {
				return append(kept, span{part.style, text[:i]})
			}
		}
		kept = append(kept, part)
	}
	return kept
}

// table aligns rows whose spans are cells.
func table(indent string, rows []line) []line {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], columnsOf(cell.text))
		}
	}
	aligned := make([]line, len(rows))
	for r, row := range rows {
		aligned[r] = line{{plain, indent}}
		for i, cell := range row {
			if widths[i] > 0 {
				gap := strings.Repeat(" ", widths[i]-columnsOf(cell.text)+2)
				aligned[r] = append(aligned[r], cell, span{plain, gap})
			}
		}
	}
	return aligned
}

// section is a titled table, or nothing if it has no rows.
func section(title string, rows []line) []line {
	if len(rows) == 0 {
		return nil
	}
	return append([]line{nil, {{bold, title}}}, table("  ", rows)...)
}

func headings(names ...string) (row line) {
	for _, name := range names {
		row = append(row, span{faint, name})
	}
	return row
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

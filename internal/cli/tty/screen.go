package tty

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// Screen is standard output or standard error.
type Screen struct {
	Out    io.Writer
	colour bool
	// Size is nil unless the screen is a terminal that can be redrawn.
	Size func() (columns, rows int)
}

// NewScreen uses colour and redrawing only on a terminal.
func NewScreen(out io.Writer) *Screen {
	s := &Screen{Out: out}
	file, ok := out.(*os.File)
	if !ok || !IsTerminal(file) || os.Getenv("TERM") == "dumb" {
		return s
	}
	s.colour = os.Getenv("NO_COLOR") == ""
	s.Size = func() (int, int) {
		columns, rows, err := term.GetSize(int(file.Fd()))
		if err != nil || columns == 0 || rows == 0 {
			return 80, 24
		}
		return columns, rows
	}
	return s
}

// IsTerminal reports whether a file is one.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Render returns a line as it is printed, with no line break.
func (s *Screen) Render(l Line) string {
	var text strings.Builder
	for _, part := range l {
		if s.colour && part.style != Plain && part.Text != "" {
			text.WriteString("\x1b[" + string(part.style) + "m" + Harmless(part.Text) + "\x1b[0m")
		} else {
			text.WriteString(Harmless(part.Text))
		}
	}
	return text.String()
}

// RenderAll returns lines as they are printed.
func (s *Screen) RenderAll(lines []Line) string {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(strings.TrimRight(s.Render(l), " ") + "\n")
	}
	return text.String()
}

// Write prints text that is rendered already, or is a document.
func (s *Screen) Write(text string) {
	_, _ = io.WriteString(s.Out, text) // there is nowhere to report a broken screen
}

// Print writes lines.
func (s *Screen) Print(lines ...Line) { s.Write(s.RenderAll(lines)) }

// Printf writes one plain line.
func (s *Screen) Printf(format string, args ...any) { s.Print(Line{Plain.Textf(format, args...)}) }

// PrintJSON writes a value as JSON, with escapes for the control characters that JSON lets through.
func (s *Screen) PrintJSON(value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(s.Out, escape(encoded.String(), func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		return fmt.Sprintf(`\u%04x`, r)
	}))
	return err
}

// To returns a screen with the same colours, which cannot be redrawn.
func (s *Screen) To(out io.Writer) *Screen { return &Screen{Out: out, colour: s.colour} }

// LeadWriter starts each line with a lead, and leaves out empty ones. It is given whole lines.
type LeadWriter struct {
	Turn   *sync.Mutex
	Screen *Screen
	Lead   Line
}

func (w *LeadWriter) Write(text []byte) (int, error) {
	w.Turn.Lock()
	defer w.Turn.Unlock()
	for row := range strings.Lines(string(text)) {
		if row != "\n" {
			w.Screen.Write(w.Screen.Render(w.Lead) + row)
		}
	}
	return len(text), nil
}

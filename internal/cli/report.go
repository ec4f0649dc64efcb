package cli

import "fmt"

func withHint(err error, format string, args ...any) error {
	return fmt.Errorf("%w\n%s", err, fmt.Sprintf(format, args...))
}

// report prints the error that ends a command.
func (p *program) report(err error) {
	p.stderr.print(paragraph(line{{alarm, "Error: "}}, "  ", plain, err.Error())...)
}

func (p *program) warn(message string) {
	p.stderr.print(paragraph(line{{yellow, "Warning: "}}, "  ", plain, message)...)
}

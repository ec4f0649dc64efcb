package cli

import (
	"bufio"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

var errDeclined = errors.New("cancelled; nothing was changed")

func yesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "go ahead without asking; needed when there is no terminal")
}

// canAsk fails before any work is done if a question would go unanswered.
func (p *program) canAsk(yes bool) error {
	if yes || isTerminal(p.stdin) {
		return nil
	}
	return withHint(errors.New("there is no terminal to ask on"), "Add --yes to go ahead without a question.")
}

// confirm asks a question, and returns errDeclined for anything but yes.
func (p *program) confirm(ctx context.Context, question string) error {
	p.stderr.write(p.stderr.render(line{{bold, question}, {plain, " [y/N] "}}))
	typed := make(chan string, 1)
	go func() {
		answer, err := bufio.NewReader(p.stdin).ReadString('\n')
		if err != nil {
			answer = ""
		}
		typed <- answer
	}()
	var answer string
	select {
	case answer = <-typed:
	case <-ctx.Done():
	}
	p.stderr.print(nil)
	if word := strings.ToLower(strings.TrimSpace(answer)); word != "y" && word != "yes" {
		return errDeclined
	}
	return nil
}

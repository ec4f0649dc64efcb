package session

import (
	"bufio"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/tty"
)

// ErrDeclined is the answer no.
var ErrDeclined = errors.New("cancelled; nothing was changed")

// YesFlag adds --yes.
func YesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "go ahead without asking; needed when there is no terminal")
}

// CanAsk fails before any work is done if a question would go unanswered.
func (p *Session) CanAsk(yes bool) error {
	if yes || tty.IsTerminal(p.Stdin) {
		return nil
	}
	return client.WithHint(errors.New("there is no terminal to ask on"), "Add --yes to go ahead without a question.")
}

// Confirm asks a question, and returns ErrDeclined for anything but yes.
func (p *Session) Confirm(ctx context.Context, question string) error {
	p.Stderr.Write(p.Stderr.Render(tty.Line{tty.Bold.Text(question), tty.Plain.Text(" [y/N] ")}))
	typed := make(chan string, 1)
	go func() {
		answer, err := bufio.NewReader(p.Stdin).ReadString('\n')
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
	p.Stderr.Print(nil)
	if word := strings.ToLower(strings.TrimSpace(answer)); word != "y" && word != "yes" {
		return ErrDeclined
	}
	return nil
}

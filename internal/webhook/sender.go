package webhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/store"
)

const (
	answerLimit  = 15 * time.Second
	longestPause = 10 * time.Minute
	giveUpAfter  = 24 * time.Hour
	atOnce       = 8
)

// Options say where events go.
type Options struct {
	// URL is never shown, as Slack's is itself a secret.
	URL    string
	Secret string
	// Console is where people reach the gateway, for links.
	Console string
	Log     *zap.Logger
	Metrics prometheus.Registerer
}

// Sender delivers events.
type Sender struct {
	url, console string
	signer       *standardwebhooks.Webhook
	client       *http.Client
	log          *zap.Logger
	outcomes     *prometheus.CounterVec
}

// NewSender checks the options. It calls nobody.
func NewSender(opts Options) (*Sender, error) {
	if !isWebAddress(opts.URL) {
		return nil, errors.New("--webhook must be an http:// or https:// URL")
	}
	if !isWebAddress(opts.Console) || strings.ContainsAny(opts.Console, "?#@") {
		return nil, errors.New("--public-url must be an http:// or https:// URL with no user, query or fragment")
	}
	signer, err := standardwebhooks.NewWebhook(strings.TrimSpace(opts.Secret))
	if err != nil {
		return nil, errors.New("--webhook needs a key in GATEWAY_WEBHOOK_SECRET, in base64, with no quotes or byte-order mark; make one with: echo whsec_$(openssl rand -base64 32)")
	}
	s := &Sender{
		url: opts.URL, console: strings.TrimSuffix(opts.Console, "/"), signer: signer, log: cmp.Or(opts.Log, zap.NewNop()),
		// A redirect would send the event to a place that the operator did not name.
		client: &http.Client{Timeout: answerLimit, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		outcomes: promauto.With(opts.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "gateway_webhook_deliveries_total", Help: "Tries at delivering an event, by outcome.",
		}, []string{"outcome"}),
	}
	s.outcomes.WithLabelValues("abandoned") // an alert on its increase needs the zero before
	return s, nil
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Hostname() != "" && (address.Scheme == "http" || address.Scheme == "https")
}

// Worker is the worker of Queue.
func (s *Sender) Worker() store.Worker {
	return store.Worker{AtOnce: atOnce, LongestPause: longestPause, Run: s.deliver}
}

func (s *Sender) deliver(ctx context.Context, queued []byte) error {
	var data map[string]any
	d := delivery{Event: Event{Data: &data}}
	if err := json.Unmarshal(queued, &d); err != nil {
		return err
	}
	err := s.post(ctx, d, data)
	switch {
	case err == nil:
		s.outcomes.WithLabelValues("delivered").Inc()
		return nil
	case ctx.Err() != nil:
		return err
	case time.Since(d.Time) < giveUpAfter:
		s.outcomes.WithLabelValues("failed").Inc()
		return fmt.Errorf("sending %s %s: %w", d.Type, d.ID, err)
	}
	s.outcomes.WithLabelValues("abandoned").Inc()
	s.log.Error("webhook abandoned", zap.String("id", d.ID), zap.String("type", d.Type), zap.String("text", d.Text), zap.Error(err))
	return nil
}

// slackText keeps a name such as <!channel> from being read as Slack's markup.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (s *Sender) post(ctx context.Context, d delivery, data map[string]any) error {
	link := s.console + "/#" + d.Page
	data["url"] = link
	body, err := json.Marshal(map[string]any{"type": d.Type, "timestamp": d.Time, "text": slackText.Replace(d.Text + "\n" + link), "data": data})
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := s.signer.Sign(d.ID, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, d.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := s.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // the outer error quotes the URL
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %d", response.StatusCode)
	}
	return nil
}

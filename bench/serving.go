package main

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"
)

const (
	uniformService = ownAPI + "/providers/run-v2/services/web?location=us-central1"
	googleService  = "/run.googleapis.com/v2/projects/" + project + "/locations/us-central1/services/web"
)

func measureStart(l *lab) {
	const networks = ownAPI + "/providers/compute-v1/networks/default"
	cloud := l.sandbox()
	cloud.get("/compute.googleapis.com/compute/v1/projects/" + project + "/global/networks/default")
	var costs samples
	for range 5 * l.runs {
		state := l.newSQLite()
		for _, step := range []string{"Start to first answer, new state", "Start to first answer, existing state"} {
			var gateway *server
			took := timed(func() {
				gateway = l.serve(cloud, state)
				gateway.get(ownAPI + "/deployments")
			})
			costs.add(step, usage{took, gateway.peak()})
			costs.addTime("First use of Compute's description", gateway.get(networks))
			gateway.stop()
		}
	}
	l.table("", "Gateway", "Target")
	for _, step := range costs.steps {
		if cost := costs.median(step); cost.peak == 0 {
			l.row(step, cost.took, verdict(cost.took <= 30*time.Millisecond, "at most 30 ms"))
		} else {
			l.row(step, cost.took, verdict(cost.took <= 50*time.Millisecond, "at most 50 ms"))
			l.row("Peak memory by then", cost.peak, verdict(cost.peak <= 40e6, "at most 40 MB"))
		}
	}
}

// reverseProxy keeps its connections, as the default transport would not.
func (l *lab) reverseProxy(upstream *server) http.Handler {
	target, err := url.Parse(upstream.url)
	l.check(err)
	transport := &http.Transport{MaxIdleConnsPerHost: 1000}
	l.Cleanup(transport.CloseIdleConnections)
	return &httputil.ReverseProxy{
		Transport: transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		// wrk hangs up on its last requests, which the default handler would log.
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
}

const nginxConfig = `daemon off; worker_processes auto; pid nginx.pid;
events {}
http {
  access_log off; keepalive_requests 1000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  upstream sandbox { server %s; keepalive 64; keepalive_requests 1000000; }
  server { listen %s; location / { proxy_pass http://sandbox; proxy_http_version 1.1; proxy_set_header Connection ""; } }
}
`

func (l *lab) nginx(upstream *server) string {
	free := l.listen(nil)
	free.Close()
	config := l.write("nginx/nginx.conf", fmt.Sprintf(nginxConfig, strings.TrimPrefix(upstream.url, "http://"), free.Listener.Addr()))
	proxy := l.background(l.command("nginx", "-p", l.dir+"/nginx", "-c", config, "-e", "stderr"))
	proxy.url = free.URL
	for began := time.Now(); proxy.try(http.MethodGet, googleService, nil, nil) != nil; time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > 10*time.Second {
			l.Fatal("nginx did not start")
		}
	}
	return proxy.url
}

// wrk returns the requests a second, and the 99th percentile of their times.
func (l *lab) wrk(address string) (rate float64, slow time.Duration) {
	_, report := l.execute(l.command("wrk", "--threads=1", "--connections=32", "--latency",
		fmt.Sprint("--duration=", l.load.Seconds()), "--header=Authorization: Bearer "+token, address))
	if strings.Contains(report, "Non-2xx") {
		l.Fatalf("some requests failed:\n%s", report)
	}
	scan := func(label string, into any) {
		_, rest, _ := strings.Cut(report, label)
		_, err := fmt.Sscan(rest, into)
		l.check(err)
	}
	var percentile string
	scan("Requests/sec:", &rate)
	scan(" 99% ", &percentile)
	slow, err := time.ParseDuration(percentile)
	l.check(err)
	return rate, slow
}

func measureUniformGet(l *lab) {
	if !installed("wrk") {
		l.Skipf("wrk is not on PATH.")
	}
	cloud := l.sandbox()
	gateway := l.serve(cloud, l.newSQLite())
	gateway.call(http.MethodPut, uniformService, map[string]any{"properties": map[string]any{
		"template": map[string]any{"containers": []any{map[string]any{"image": "gcr.io/cloudrun/hello"}}},
	}})
	type route struct {
		name, address string
		rates         []float64
		slow          []time.Duration
	}
	ours := &route{name: "The gateway", address: gateway.url + uniformService}
	peer := &route{name: "`httputil.ReverseProxy`", address: l.listen(l.reverseProxy(cloud)).URL + googleService}
	routes := []*route{ours, peer}
	if installed("nginx") {
		routes = append(routes, &route{name: "nginx", address: l.nginx(cloud) + googleService})
	} else {
		l.say("nginx is left out: it is not on PATH.")
	}
	routes = append(routes, &route{name: "Nothing: the sandbox itself", address: cloud.url + googleService})
	for range l.runs {
		for _, r := range routes {
			rate, slow := l.wrk(r.address)
			r.rates, r.slow = append(r.rates, rate), append(r.slow, slow)
		}
	}
	l.table("GET of one service, through", "Requests a second", "p99", "Against the proxy", "Target")
	for _, r := range routes {
		share, target := ratioOf(median(r.rates), median(peer.rates)), ""
		if r == ours {
			target = share.atLeast(1)
		}
		l.row(r.name, int(median(r.rates)), median(r.slow), share, target)
	}
}

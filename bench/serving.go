package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/template"
)

// Each path has a %d, for the number of a service.
const (
	uniformService = ownAPI + "/providers/run-v2/services/web-%d?location=us-central1"
	googleService  = "/run.googleapis.com/v2/projects/" + project + "/locations/us-central1/services/web-%d"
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
			costs.add(step, usage{took: took, peak: gateway.peak()})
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

// measureTemplates times whole plans, since a server expands a config only as part of one.
func measureTemplates(l *lab) {
	gateway, stack := l.serve(l.sandbox(), l.newSQLite()), stacksConfig(1, 1)
	l.table("Expand and plan one stack on a warm server", "Gateway", "Target")
	for _, file := range []template.Import{
		{Name: "stack.jinja", Content: strings.Replace(stack, "us-central1", "{{ properties.region }}", 1)},
		{Name: "stack.py", Content: fmt.Sprintf("def GenerateConfig(context):\n  return %q.replace('us-central1', context.properties['region'])\n", stack)},
	} {
		request := map[string]template.Source{"source": {
			Config:  fmt.Sprintf("imports: [{path: %[1]s}]\nresources: [{name: stack, type: %[1]s, properties: {region: us-east1}}]\n", file.Name),
			Imports: []template.Import{file},
		}}
		took := typical(10*l.runs, func() time.Duration {
			return timed(func() { l.check(gateway.try(http.MethodPost, deploymentAt("new")+":plan", request, nil)) })
		})
		l.row(file.Name, took, verdict(took <= 20*time.Millisecond, "at most 20 ms"))
	}
}

// reverseProxy keeps its connections, as the default transport would not.
func (l *lab) reverseProxy(upstream *server) *httputil.ReverseProxy {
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
	for began := time.Now(); proxy.try(http.MethodGet, fmt.Sprintf(googleService, 0), nil, nil) != nil; time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > 10*time.Second {
			l.Fatal("nginx did not start")
		}
	}
	return proxy.url
}

const wrkScript = `local requests, sent = {}, 0
function init() for i = 0, %[2]d - 1 do requests[i] = wrk.format("GET", string.format(%[1]q, i)) end end
function request() sent = sent + 1; return requests[sent %% %[2]d] end
`

// wrk reads that many services in turn. It returns the requests a second, and the 99th percentile of their times.
func (l *lab) wrk(origin, path string, services int) (rate float64, slow time.Duration) {
	script := l.write("wrk.lua", fmt.Sprintf(wrkScript, path, services))
	_, report := l.execute(l.command("wrk", "--threads=1", "--connections=32", "--latency", "--script="+script,
		fmt.Sprint("--duration=", l.load.Seconds()), "--header=Authorization: Bearer "+token, origin))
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
	l.atOnce(l.services, func(i int) error {
		return gateway.try(http.MethodPut, fmt.Sprintf(uniformService, i),
			json.RawMessage(`{"properties": {"template": {"containers": [{"image": "gcr.io/cloudrun/hello"}]}}}`), nil)
	})
	routes := []route{
		{"The gateway", gateway.url, uniformService},
		{"`httputil.ReverseProxy`", l.listen(l.reverseProxy(cloud)).URL, googleService},
	}
	if installed("nginx") {
		routes = append(routes, route{"nginx", l.nginx(cloud), googleService})
	} else {
		l.say("nginx is left out: it is not on PATH.")
	}
	routes = append(routes, route{"Nothing: the sandbox itself", cloud.url, googleService})
	l.compareRoutes("GET on a fresh server, through", routes)
	gateway.lifeCycle(10*l.resources, func(string, usage) {})
	l.compareRoutes(fmt.Sprintf("GET after the life cycle of %d resources, through", 10*l.resources), routes[:2])
}

// route is one way to the sandbox's services.
type route struct{ name, origin, path string }

// compareRoutes takes the gateway's route first, and the proxy's second.
func (l *lab) compareRoutes(title string, routes []route) {
	l.table(title, "Services read in turn", "Requests a second", "p99", "Against the proxy", "Target")
	rates, slow := make([][]float64, len(routes)), make([][]time.Duration, len(routes))
	for range l.runs {
		for i, r := range routes {
			rate, percentile := l.wrk(r.origin, r.path, l.services)
			rates[i], slow[i] = append(rates[i], rate), append(slow[i], percentile)
		}
	}
	for i, r := range routes {
		share, target := ratioOf(median(rates[i]), median(rates[1])), ""
		if i == 0 {
			target = share.atLeast(1)
		}
		l.row(r.name, l.services, int(median(rates[i])), median(slow[i]), share, target)
	}
}

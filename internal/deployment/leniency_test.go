package deployment_test

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/template"
)

func machine(interfaceField string) string {
	return `- name: vm
  type: compute.v1.instance
  properties:
    zone: us-central1-a
    machineType: zones/us-central1-a/machineTypes/e2-small
    disks: [{boot: true, autoDelete: true}]
    networkInterfaces: [{network: global/networks/default, ` + interfaceField + `}]`
}

func TestAFieldThatComputePassesOverIsIgnored(t *testing.T) {
	w := newWorld(t)
	request := config(machine("colour: blue"))
	w.warns(w.apply(request), "networkInterfaces[0].colour: is ignored")
	w.wrote("instances.insert")
	w.isSettled(config(machine("colour: green")))
}

func TestUnknownFieldsThatMatterAreRefused(t *testing.T) {
	w := newWorld(t)
	w.refuses(config(machine("subnetwrok: x")), model.CodeConditionNotMet, `did you mean "subnetwork"`)
	w.refuses(config(`- {name: ssh, type: compute.v1.firewall, properties: {allowed: [{IPProtocol: tcp}], onlyFrom: [10.0.0.0/8]}}`),
		model.CodeConditionNotMet, "onlyFrom: unknown field")
}

func TestAnElementThatTheServerRenamesHasNotDrifted(t *testing.T) {
	w := newWorld(t)
	w.apply(config(machine("name: eth0")))
	w.equal("drift", len(w.drift()), 0)
}

func TestAConfigWithoutResourcesRunsButDeletesNothing(t *testing.T) {
	w := newWorld(t)
	bare := model.Request{Source: &template.Source{Config: "outputs: [{name: greeting, value: hello}]"}}
	w.warns(w.apply(bare), "declares nothing")
	w.apply(config(machine("")))
	w.refuses(bare, model.CodeConditionNotMet, "the key resources is missing")
}

func TestTextThatYAMLRespellsIsPointedOut(t *testing.T) {
	w := newWorld(t)
	op := w.apply(config(`- name: vm
  type: compute.v1.instanceTemplate
  properties:
    properties:
      canIpForward: Yes
      disks: [{initializeParams: {diskSizeGb: 1_000}}]
      labels: {plain: 8080, quoted: "010", flag: True}
      metadata:
        items:
        - {key: release, value: 1.10}
        - {key: login, value: Yes}`))
	w.equal("warnings", len(op.Warnings), 2)
	w.warns(op, "config.yaml:11: properties.properties.metadata.items[0].value: YAML reads this as")
	w.warns(op, "config.yaml:12: properties.properties.metadata.items[1].value: YAML reads this as")
}

func TestFirewallsRegionIsDroppedWithAWarning(t *testing.T) {
	w := newWorld(t)
	firewall := func(more string) model.Request {
		return config("- {name: ssh, type: compute.v1.firewall, properties: {allowed: [{IPProtocol: tcp}], " + more + "}}")
	}
	w.refuses(firewall("sourceRange: [192.0.2.0/24]"), model.CodeConditionNotMet, "sourceRanges")
	w.warns(w.apply(firewall("sourceRanges: [192.0.2.0/24], region: us-east1")), "region")
	w.isSettled(firewall("sourceRanges: [192.0.2.0/24], region: us-east1"))
}

func TestAListInsideAListOfStringsIsTakenAsItsItems(t *testing.T) {
	w := newWorld(t)
	firewall := func(ranges string) model.Request {
		return config(`- {name: ssh, type: compute.v1.firewall, properties: {allowed: [{IPProtocol: tcp}], sourceRanges: ` + ranges + `}}`)
	}
	w.refuses(firewall("[[]]"), model.CodeConditionNotMet, "sourceRanges[0]: must be a string")
	w.warns(w.apply(firewall("[[10.0.0.0/8, 192.0.2.0/24], 198.51.100.0/24]")), "sourceRanges[0]: is a list inside a list")
	w.equal("ranges", w.live("compute.googleapis.com/compute/v1/projects/"+project+"/global/firewalls/ssh", "sourceRanges"),
		"[10.0.0.0/8 192.0.2.0/24 198.51.100.0/24]")
	w.isSettled(firewall("[10.0.0.0/8, 192.0.2.0/24, 198.51.100.0/24]"))
}

func TestALegacyHealthCheckMayHaveTheNewOnesBlock(t *testing.T) {
	w := newWorld(t)
	request := config(`- {name: probe, type: compute.v1.httpHealthCheck, properties: {httpHealthCheck: {port: 80}}}`)
	w.warns(w.apply(request), "httpHealthCheck.port: is ignored")
	w.isSettled(request)
	w.destroy()
}

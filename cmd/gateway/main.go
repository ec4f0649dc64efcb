// Command gateway deploys Deployment Manager templates to any Google API, from a terminal or as a server.
package main

import (
	"os"

	"github.com/dm-gateway/gateway/internal/cli"
)

func main() {
	tuneCollector()
	os.Exit(cli.Main(newInProcess(), newInstallation(), serveCommand(), sandboxCommand()))
}

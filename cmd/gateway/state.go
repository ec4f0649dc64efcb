package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/dm-gateway/gateway/internal/store"
)

// standInSuffix makes, from the name of a sandbox's state, that of the file with the stand-in's resources.
const standInSuffix = ".sandbox"

// inDataFolder returns the path of a file in the user's data folder.
func inDataFolder(name string) (string, error) {
	base := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("there is no data folder for %s (%w); set XDG_DATA_HOME", name, err)
		}
		base = filepath.Join(home, ".local", "share")
		if runtime.GOOS == "darwin" {
			base = filepath.Join(home, "Library", "Application Support")
		}
	}
	return filepath.Join(base, "dm-gateway", name), nil
}

// sandboxState returns where a sandbox's deployments and the stand-in's resources are kept.
func sandboxState(given string) (state, standIn string, err error) {
	if given == "" {
		state, err = inDataFolder(filepath.Join("sandbox", "state.db"))
		return state, state + standInSuffix, err
	}
	if store.IsPostgres(given) {
		digest := sha256.Sum256([]byte(given))
		standIn, err = inDataFolder(filepath.Join("sandbox", fmt.Sprintf("postgres-%x%s", digest[:8], standInSuffix)))
		return given, standIn, err
	}
	return given, given + standInSuffix, nil
}

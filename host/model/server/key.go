package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
	"unicode"

	"example.com/bulkhead/config"
)

// KeyVariable holds the API key when the settings name no other source.
const KeyVariable = "BULKHEAD_API_KEY"

// keyCommandLimit leaves time to unlock a password manager.
const keyCommandLimit = 2 * time.Minute

// readKey prefers a profile's own source, so that one server's key is not sent to another.
func readKey(ctx context.Context, settings config.Server) (key string, err error) {
	switch {
	case settings.APIKeyCommand != "":
		key, err = runKeyCommand(ctx, settings.APIKeyCommand)
	case settings.APIKeyEnv != "":
		if key = os.Getenv(settings.APIKeyEnv); key == "" {
			// The name is not repeated, since people put the key itself there.
			err = errors.New("the variable that api_key_env names is not set; export it, and check that the setting holds its name, not the key")
		}
	default:
		key = os.Getenv(KeyVariable)
	}
	key = strings.TrimSpace(strings.TrimPrefix(key, "\ufeff"))
	if err == nil && strings.ContainsFunc(key, unicode.IsControl) {
		err = fmt.Errorf("the API key from %s has more than one line; give the key alone", keySource(settings))
	}
	return key, err
}

func keySource(settings config.Server) string {
	switch {
	case settings.APIKeyCommand != "":
		return "api_key_command"
	case settings.APIKeyEnv != "":
		return settings.APIKeyEnv
	}
	return KeyVariable
}

func runKeyCommand(ctx context.Context, line string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, keyCommandLimit)
	defer cancel()
	command := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	if runtime.GOOS == "windows" {
		command = exec.CommandContext(ctx, "powershell", "-NoProfile", "-Command", line)
	}
	// It runs outside the sandbox, so it must not pick up files that the model can write.
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("api_key_command runs in the home folder: %w", err)
	}
	var complaint strings.Builder
	command.Dir, command.Stderr, command.WaitDelay = home, &complaint, time.Second
	key, err := command.Output()
	// An agent that it left running may hold the pipe open.
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("api_key_command failed (%w) and said %.200q; try it in a shell", err, strings.TrimSpace(complaint.String()))
	}
	if strings.TrimSpace(string(key)) == "" {
		return "", errors.New("api_key_command printed nothing; it should print the key")
	}
	return string(key), nil
}

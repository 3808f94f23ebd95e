package seatbelt

import (
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/host/sandbox/plan"
)

func TestPathsStayOutOfTheProfileAndTheNearestRuleIsLast(t *testing.T) {
	const workspace = `/state/a")(allow default)`
	argv := Wrap(&plan.Plan{
		Mode: plan.Command, Path: "/bin/sh", Argv: []string{"sh", "-c", "true"},
		Read: []string{workspace, "/"}, Hide: []string{"/state"}, Hosts: []string{"a.example:443", `b:1"))(allow default`, "localhost:5432"},
	})
	profile := argv[2]
	if strings.Contains(profile, "allow default") || strings.Contains(profile, "*:5432") || !strings.Contains(profile, `"*:443"`) {
		t.Error(profile)
	}
	if want := []string{"-DP0=/", "-DP1=/state", "-DP2=" + workspace}; !slices.Equal(argv[3:6], want) {
		t.Errorf("parameters %q", argv[3:6])
	}
	if !strings.Contains(profile, `(deny file-read* (subpath (param "P1")))`+"\n"+`(allow file-read* (subpath (param "P2")))`) {
		t.Error(profile)
	}
	if want := []string{"--", "/bin/sh", "-c", "true"}; !slices.Equal(argv[len(argv)-4:], want) {
		t.Errorf("program %q", argv[len(argv)-4:])
	}
}

package onebox

import (
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestALayoutKeepsItsPortsAsItGrows(t *testing.T) {
	path := filepath.Join(t.TempDir(), layoutFile)
	addresses := func(config UpConfig) []string {
		l, err := loadLayout(path)
		if err == nil {
			err = l.apply(config)
		}
		if err == nil {
			err = l.save(path)
		}
		if err != nil {
			t.Fatal(err)
		}
		return slices.Concat(l.REST, l.RPC, l.Nodes)
	}
	first := addresses(UpConfig{Listen: anyLoopbackPort, ResourceManagers: 3})
	grown := addresses(UpConfig{Listen: anyLoopbackPort, Nodes: 2})
	if again := addresses(UpConfig{}); len(first) != 7 || !slices.Equal(first, grown[:7]) || !slices.Equal(grown, again) {
		t.Errorf("the addresses went from %v to %v to %v", first, grown, again)
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(grown))); len(distinct) != 8 {
		t.Errorf("%v are not 8 different addresses", grown)
	}
}

func TestATakenPortIsRefused(t *testing.T) {
	taken, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	address := taken.Addr().String()
	if err := new(layout).apply(UpConfig{Listen: address}); err == nil || !strings.Contains(err.Error(), address) {
		t.Errorf("got %v", err)
	}
}

func TestClientsReachAWildcardOnLoopback(t *testing.T) {
	l := new(layout)
	if err := l.listenAt(":9000", 2); err != nil {
		t.Fatal(err)
	}
	if got, want := l.urls(), "https://127.0.0.1:9000,https://127.0.0.1:9001"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestClustersThatHaveYetToListenShareNoPort(t *testing.T) {
	// Picked at random, so many ports would almost surely repeat.
	owners := map[string]*layout{}
	for range 10 {
		l := new(layout)
		if err := l.apply(UpConfig{Listen: anyLoopbackPort, Nodes: 50}); err != nil {
			t.Fatal(err)
		}
		for _, address := range slices.Concat(l.REST, l.RPC, l.Nodes) {
			if owners[address] != nil {
				t.Errorf("%s was picked twice", address)
			}
			owners[address] = l
		}
	}
}

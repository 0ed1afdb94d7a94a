package onebox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"

	"github.com/weftmr/weft/internal/daemon"
	"github.com/weftmr/weft/internal/statefile"
)

const (
	layoutVersion = 1
	// DefaultListen is the first ResourceManager's REST address in a new cluster.
	DefaultListen = "127.0.0.1:8088"
	// Ports are picked below the ranges from which Linux and macOS give out
	// their own, so that no connection takes one while its daemon is down.
	lowestPort, highestPort = 20000, 32767
)

// layout is what a cluster's directory remembers, since Raft knows its members
// by their addresses and clients keep their URLs.
type layout struct {
	// REST and RPC have one address for each ResourceManager.
	REST  []string `json:"rest"`
	RPC   []string `json:"rpc"`
	Nodes []string `json:"nodes"`

	// claims are UDP sockets with the same ports. They keep other clusters from
	// picking a port whose daemon is starting or down, and hinder no daemon.
	claims []net.PacketConn
}

// loadLayout returns an empty layout for a new cluster.
func loadLayout(path string) (*layout, error) {
	l := new(layout)
	if err := statefile.Read(path, layoutVersion, l); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(l.REST) != len(l.RPC) {
		return nil, fmt.Errorf("%s has %d REST addresses but %d RPC addresses", path, len(l.REST), len(l.RPC))
	}
	return l, nil
}

func (l *layout) save(path string) error { return statefile.WriteDurably(path, layoutVersion, l) }

// apply changes the layout as far as config asks, and checks that its ports are free.
func (l *layout) apply(config UpConfig) error {
	managers := cmp.Or(config.ResourceManagers, len(l.RPC), 1)
	if len(l.RPC) > 0 && managers != len(l.RPC) {
		return fmt.Errorf("the cluster in %s was founded with --rms %d: keep that, or use another --dir", config.Dir, len(l.RPC))
	}
	if len(l.REST) == 0 || config.Listen != "" {
		if err := l.listenAt(cmp.Or(config.Listen, DefaultListen), managers); err != nil {
			return err
		}
	}
	l.RPC = resize(l.RPC, managers)
	l.Nodes = resize(l.Nodes, cmp.Or(config.Nodes, len(l.Nodes), 1))

	// The ports stay open until all are chosen, so that none is chosen twice.
	for _, addresses := range [][]string{l.REST, l.RPC, l.Nodes} {
		for i, address := range addresses {
			listener, err := l.reserve(address)
			if err != nil {
				return fmt.Errorf("%w\nIs another cluster running? --listen %s picks free ports for a new one", err, anyLoopbackPort)
			}
			defer listener.Close()
			host, _, _ := net.SplitHostPort(address)
			addresses[i] = net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
		}
	}
	return nil
}

// listenAt gives the ResourceManagers consecutive ports. With port 0 they keep
// those that they have.
func (l *layout) listenAt(address string, managers int) error {
	host, digits, err := net.SplitHostPort(address)
	first, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil {
		return fmt.Errorf("--listen takes HOST:PORT, not %q", address)
	}
	l.REST = resize(l.REST, managers)
	for i := range l.REST {
		_, port, _ := net.SplitHostPort(l.REST[i])
		if first != 0 {
			port = strconv.Itoa(int(first) + i)
		}
		l.REST[i] = net.JoinHostPort(host, port)
	}
	return nil
}

func resize(addresses []string, count int) []string {
	for len(addresses) < count {
		addresses = append(addresses, anyLoopbackPort)
	}
	return addresses[:count]
}

// reserve listens at an address, picking the port if it is 0.
func (l *layout) reserve(address string) (listener net.Listener, err error) {
	host, pick := strings.CutSuffix(address, ":0")
	if !pick {
		_ = l.claim(address) // a port that is not ours to choose must do either way
		return net.Listen("tcp", address)
	}
	for range 100 {
		address = fmt.Sprintf("%s:%d", host, lowestPort+rand.N(highestPort-lowestPort+1))
		if err = l.claim(address); err != nil {
			continue
		}
		if listener, err = net.Listen("tcp", address); err == nil {
			break
		}
	}
	return listener, err
}

// claim lasts as long as the layout does.
func (l *layout) claim(address string) error {
	socket, err := net.ListenPacket("udp", address)
	if err == nil {
		l.claims = append(l.claims, socket)
	}
	return err
}

// urls is the value of WEFT_CLUSTER.
func (l *layout) urls() string {
	var urls []string
	for _, address := range l.REST {
		scheme := "http://"
		if daemon.NeedsTLS(address) {
			scheme = "https://"
		}
		host, port, _ := net.SplitHostPort(address)
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "127.0.0.1"
		}
		urls = append(urls, scheme+net.JoinHostPort(host, port))
	}
	return strings.Join(urls, ",")
}

package libpq

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A host has a name, which its certificate and the password file go by, and
// may have an address to use in place of looking that name up.
type host struct{ name, address string }

type hostList []host

// listHosts pairs the hosts of a survey with the addresses in hostaddr.
func listHosts(survey *pgx.ConnConfig, hostaddr setting) (hostList, error) {
	var hosts hostList
	for _, e := range endpoints(survey) {
		hosts = append(hosts, host{name: e.Host})
	}
	if hostaddr.value == "" {
		return hosts, nil
	}

	addresses := strings.Split(hostaddr.value, ",")
	if len(hosts) == 1 && (isSocket(hosts[0].name) || hosts[0].name == "localhost") { // pgx's default, most likely
		hosts = slices.Repeat(hosts, len(addresses))
	}
	if len(hosts) != len(addresses) {
		return nil, hostaddr.errorf("it has %d addresses for %d hosts; give one for each", len(addresses), len(hosts))
	}
	for i, address := range addresses {
		if address == "" {
			continue
		}
		if _, err := netip.ParseAddr(address); err != nil {
			return nil, hostaddr.errorf("%q is not an IP address; give a name as the host", address)
		}
		hosts[i].address = address
		if isSocket(hosts[i].name) {
			hosts[i].name = address
		}
	}
	return hosts, nil
}

func (hosts hostList) names() string {
	var names []string
	for _, h := range hosts {
		names = append(names, h.name)
	}
	return strings.Join(names, ",")
}

func isSocket(host string) bool {
	network, _ := pgconn.NetworkAddress(host, 0)
	return network == "unix"
}

// setHosts applies hostaddr, requiressl and load_balance_hosts.
func (c *Config) setHosts(hosts hostList, given settings) error {
	// pgx lists a socket once, and other hosts twice if sslmode leaves TLS open.
	rest := endpoints(c.Base)
	twice := len(rest) > len(hosts)
	onlyTLS := strings.HasPrefix(given["requiressl"].value, "1")
	var all []*pgconn.FallbackConfig
	for _, h := range hosts {
		attempts := rest[:1]
		if twice && !isSocket(h.name) {
			attempts = rest[:2]
		}
		rest = rest[len(attempts):]
		if onlyTLS && len(attempts) == 2 {
			attempts = slices.DeleteFunc(attempts, func(e *pgconn.FallbackConfig) bool { return e.TLSConfig == nil })
		}
		for _, e := range attempts {
			e.Host = cmp.Or(h.address, e.Host)
		}
		all = append(all, attempts...)
		c.attempts = append(c.attempts, len(attempts))
	}
	setEndpoints(c.Base, all)

	balancing := given["load_balance_hosts"]
	c.balance = balancing.value == "random"
	return balancing.check("disable", "random")
}

// ForConnection returns a copy of Base for one connection. With
// load_balance_hosts, its hosts and their addresses are in a random order.
func (c *Config) ForConnection() *pgx.ConnConfig {
	config := c.Base.Copy()
	if !c.balance {
		return config
	}
	var byHost [][]*pgconn.FallbackConfig
	rest := endpoints(config)
	for _, n := range c.attempts {
		byHost = append(byHost, rest[:n])
		rest = rest[n:]
	}
	setEndpoints(config, slices.Concat(shuffled(byHost)...))
	config.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		addresses, err := c.Base.LookupFunc(ctx, host)
		return shuffled(addresses), err
	}
	return config
}

func shuffled[T any](s []T) []T {
	rand.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
	return s
}

// endpoints returns all that pgx will try, in order.
func endpoints(config *pgx.ConnConfig) []*pgconn.FallbackConfig {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	return append([]*pgconn.FallbackConfig{first}, config.Fallbacks...)
}

func setEndpoints(config *pgx.ConnConfig, all []*pgconn.FallbackConfig) {
	config.Host, config.Port, config.TLSConfig = all[0].Host, all[0].Port, all[0].TLSConfig
	config.Fallbacks = all[1:]
}

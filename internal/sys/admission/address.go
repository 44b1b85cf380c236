package admission

import (
	"net/http"
	"net/netip"
)

// Address names the client of a request that has no user: its IP address, or
// for IPv6 its /64, since one machine may use any address of that.
func Address(r *http.Request) string {
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return r.RemoteAddr
	}
	addr := remote.Addr().Unmap()
	if addr.Is4() {
		return addr.String()
	}
	return netip.PrefixFrom(addr, 64).Masked().String()
}

package libpq

import (
	"crypto/tls"
	"errors"
	"strings"
)

var tlsVersions = map[string]uint16{
	"":        0, // Go's default
	"tlsv1":   tls.VersionTLS10,
	"tlsv1.1": tls.VersionTLS11,
	"tlsv1.2": tls.VersionTLS12,
	"tlsv1.3": tls.VersionTLS13,
}

func (s setting) tlsVersion() (uint16, error) {
	version, ok := tlsVersions[strings.ToLower(s.value)]
	if !ok {
		return 0, s.errorf("%q is not one of TLSv1, TLSv1.1, TLSv1.2, TLSv1.3", s.value)
	}
	return version, nil
}

// setTLS applies the range of TLS versions and the revocation lists.
func (c *Config) setTLS(given settings) error {
	lowest, err1 := given["ssl_min_protocol_version"].tlsVersion()
	highest, err2 := given["ssl_max_protocol_version"].tlsVersion()
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if highest != 0 && lowest > highest {
		return given["ssl_min_protocol_version"].errorf("it is above the highest version allowed")
	}

	var verifying []*tls.Config
	for _, e := range endpoints(c.Base) {
		config := e.TLSConfig
		if config == nil {
			continue
		}
		config.MinVersion, config.MaxVersion = lowest, highest
		if config.RootCAs != nil || !config.InsecureSkipVerify || config.VerifyPeerCertificate != nil {
			verifying = append(verifying, config)
		}
	}
	file, dir := given["sslcrl"], given["sslcrldir"]
	if len(verifying) == 0 {
		for _, s := range []setting{file, dir} {
			if s.value != "" {
				c.warn(s, "the server's certificate is not checked without sslmode=verify-ca or verify-full")
			}
		}
		return nil
	}
	paths := c.revocationPaths(file, dir)
	if len(paths) == 0 {
		return nil
	}
	for _, config := range verifying {
		config.VerifyConnection = func(state tls.ConnectionState) error { return checkRevocation(state, config.RootCAs, paths) }
	}
	return nil
}

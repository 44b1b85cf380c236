package pgtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// NewTLSServer starts a private server that refuses connections without TLS.
// Its URL verifies the server's certificate in full.
func NewTLSServer(t testing.TB) *Server {
	t.Helper()
	certificate, key := SelfSigned(t)
	root := filepath.Join(t.TempDir(), "root.crt")
	must(t, os.WriteFile(root, certificate, 0o600))
	s := NewServer(t, &Options{
		Settings: map[string]string{"ssl": "on"},
		Files: map[string][]byte{
			"server.crt":  certificate,
			"server.key":  key,
			"pg_hba.conf": []byte("hostssl all all 127.0.0.1/32 scram-sha-256\n"),
		},
	})
	// libpq does not read "+" as a space.
	root = strings.ReplaceAll(url.QueryEscape(root), "+", "%20")
	s.url = strings.Replace(s.url, "sslmode=disable", "sslmode=verify-full&sslrootcert="+root, 1)
	return s
}

// SelfSigned returns a certificate for 127.0.0.1 and its key, as PEM.
func SelfSigned(t testing.TB) (certificate, key []byte) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "127.0.0.1"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().Add(24 * time.Hour),
	}
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

package libpq

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"time"
)

// A revocationList is in the older of Go's two forms, as only that reads the
// version 1 lists that "openssl ca -gencrl" writes by default.
type revocationList = pkix.CertificateList

// hashedList matches the names that "openssl rehash" gives to revocation lists.
var hashedList = regexp.MustCompile(`^[0-9a-f]{8}\.r\d+$`)

// revocationPaths returns the file and the folder that were named and exist,
// or with neither named, the default file if that exists.
func (c *Config) revocationPaths(file, dir setting) (paths []string) {
	missing := func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	}
	if file.value == "" && dir.value == "" {
		if path := defaultRevocationFile(); path != "" && !missing(path) {
			return []string{path}
		}
	}
	for _, s := range []setting{file, dir} {
		switch {
		case s.value == "":
		case missing(s.value):
			c.warn(s, s.value+" does not exist")
		default:
			paths = append(paths, s.value)
		}
	}
	return paths
}

func defaultRevocationFile() string {
	base, folder := os.Getenv("HOME"), ".postgresql"
	if runtime.GOOS == "windows" {
		base, folder = os.Getenv("APPDATA"), "postgresql"
	}
	if base == "" {
		return ""
	}
	return filepath.Join(base, folder, "root.crl")
}

// checkRevocation returns an error unless the server has a chain in which each
// certificate's issuer has a current list that leaves it out. The lists are
// read for each connection, so a running server sees new ones.
func checkRevocation(state tls.ConnectionState, roots *x509.CertPool, paths []string) error {
	var lists []*revocationList
	for _, path := range paths {
		read, err := readLists(path)
		if err != nil {
			return fmt.Errorf("reading the certificate revocation list: %w", err)
		}
		lists = append(lists, read...)
	}
	opts := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range state.PeerCertificates[1:] {
		opts.Intermediates.AddCert(certificate)
	}
	chains, err := state.PeerCertificates[0].Verify(opts)
	for _, chain := range chains {
		if err = checkChain(chain, lists); err == nil {
			break
		}
	}
	return err
}

func checkChain(chain []*x509.Certificate, lists []*revocationList) error {
	for i, certificate := range chain {
		isRoot := i == len(chain)-1
		issuer := chain[min(i+1, len(chain)-1)]
		current := false
		for _, list := range lists {
			if issuer.CheckCRLSignature(list) != nil {
				continue
			}
			for _, revoked := range list.TBSCertList.RevokedCertificates {
				if revoked.SerialNumber.Cmp(certificate.SerialNumber) == 0 {
					return fmt.Errorf("the certificate of %s has been revoked", certificate.Subject)
				}
			}
			expiry := list.TBSCertList.NextUpdate
			current = current || expiry.IsZero() || expiry.After(time.Now())
		}
		if !current && !isRoot {
			return fmt.Errorf("the revocation list from %s is missing or has expired: get a new one for sslcrl", issuer.Subject)
		}
	}
	return nil
}

// readLists reads a PEM file, or those of a folder that have hashed names.
func readLists(path string) (lists []*revocationList, err error) {
	files := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		files = nil
		for _, entry := range entries {
			if hashedList.MatchString(entry.Name()) {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			if block.Type != "X509 CRL" {
				continue
			}
			list, err := x509.ParseDERCRL(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			lists = append(lists, list)
		}
	}
	if len(lists) == 0 {
		return nil, fmt.Errorf("%s holds none: a file must be PEM, and a folder prepared with openssl rehash", path)
	}
	return lists, nil
}

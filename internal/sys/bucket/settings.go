package bucket

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
)

// awsSettings are what the AWS tools read besides credentials, and minio-go
// does not.
type awsSettings struct {
	host, region string
	secure       bool
	roots        *x509.CertPool // nil for the system's
}

func loadSettings(files *awsFiles) (awsSettings, error) {
	s := awsSettings{region: files.region()}
	endpoint, err := url.Parse(cmp.Or(files.endpoint("s3"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" ||
		endpoint.Host == "" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		// The value is left out, as it may hold a password.
		return s, errors.New("the S3 endpoint (AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL or endpoint_url) must be http:// or https:// with a host and no path or user")
	}
	s.host, s.secure = endpoint.Host, endpoint.Scheme == "https"

	if bundle := cmp.Or(os.Getenv("AWS_CA_BUNDLE"), files.profile(files.chosen)["ca_bundle"]); bundle != "" {
		pem, err := os.ReadFile(bundle)
		if err != nil {
			return s, fmt.Errorf("the AWS CA bundle: %w", err)
		}
		if s.roots = x509.NewCertPool(); !s.roots.AppendCertsFromPEM(pem) {
			return s, fmt.Errorf("the AWS CA bundle %s holds no certificate", bundle)
		}
	}
	return s, nil
}

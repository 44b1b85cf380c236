package bucket

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// ErrNoCredentials says that neither the AWS variables nor the files give any.
var ErrNoCredentials = errors.New("no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them in ~/.aws/credentials")

// awsSettings are what the AWS tools read besides credentials, and minio-go
// does not.
type awsSettings struct {
	host, region string
	secure       bool
	roots        *x509.CertPool // nil for the system's
}

func loadAWSSettings() (awsSettings, error) {
	var s awsSettings
	profile, err := loadAWSProfile()
	if err != nil {
		return s, err
	}
	s.region = cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile["region"])

	endpoint, err := url.Parse(cmp.Or(
		os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), profile["endpoint_url"], "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" ||
		endpoint.Host == "" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		// The value is left out, as it may hold a password.
		return s, errors.New("the S3 endpoint (AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL or endpoint_url) must be http:// or https:// with a host and no path or user")
	}
	s.host, s.secure = endpoint.Host, endpoint.Scheme == "https"

	if bundle := cmp.Or(os.Getenv("AWS_CA_BUNDLE"), profile["ca_bundle"]); bundle != "" {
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

// loadAWSProfile returns the chosen profile's settings from the AWS config
// file, which need not exist. An endpoint for S3 in the profile's services
// section takes the place of the profile's own.
func loadAWSProfile() (map[string]string, error) {
	home, _ := os.UserHomeDir()
	path := os.Getenv("AWS_CONFIG_FILE")
	if path == "" && home == "" {
		return nil, nil
	}
	path = cmp.Or(path, filepath.Join(home, ".aws", "config"))
	file, err := ini.LoadSources(ini.LoadOptions{Loose: true, AllowNestedValues: true, SkipUnrecognizableLines: true}, path)
	if err != nil {
		return nil, fmt.Errorf("the AWS config file %s: %w", path, err)
	}
	section := "profile " + cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	if section == "profile default" && !file.HasSection(section) {
		section = "default"
	}
	profile := file.Section(section).KeysHash()
	for _, line := range file.Section("services " + profile["services"]).Key("s3").NestedValues() {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(name) == "endpoint_url" {
			profile["endpoint_url"] = strings.TrimSpace(value)
		}
	}
	return profile, nil
}

// loadAWSCredentials returns the credentials in the environment, or else those
// in the AWS files. The machine's own role is used only on request, and then
// alone, because finding it means calling a metadata service.
func loadAWSCredentials(instance bool) (*credentials.Credentials, error) {
	if instance {
		return credentials.NewIAM(""), nil
	}
	var reason error
	for _, creds := range []*credentials.Credentials{credentials.NewEnvAWS(), credentials.NewFileAWSCredentials("", "")} {
		value, err := creds.GetWithContext(nil)
		if err == nil && value.AccessKeyID != "" && value.SecretAccessKey != "" {
			return creds, nil
		}
		reason = err
	}
	return nil, errors.Join(ErrNoCredentials, reason)
}

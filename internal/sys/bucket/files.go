package bucket

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/ini.v1"
)

// awsFiles are the AWS config and credentials files, which need not exist.
type awsFiles struct {
	config, keys *ini.File
	chosen       string // the profile's name
}

func loadFiles() (*awsFiles, error) {
	config, err := loadFile("AWS_CONFIG_FILE", "config")
	if err != nil {
		return nil, err
	}
	keys, err := loadFile("AWS_SHARED_CREDENTIALS_FILE", "credentials")
	if err != nil {
		keys = ini.Empty() // it may not be needed, and minio-go reports it if it is
	}
	return &awsFiles{config: config, keys: keys, chosen: cmp.Or(os.Getenv("AWS_PROFILE"), "default")}, nil
}

func loadFile(variable, name string) (*ini.File, error) {
	home, _ := os.UserHomeDir()
	path := os.Getenv(variable)
	if path == "" && home == "" {
		return ini.Empty(), nil
	}
	path = cmp.Or(path, filepath.Join(home, ".aws", name))
	file, err := ini.LoadSources(ini.LoadOptions{
		Loose: true, AllowNestedValues: true, SkipUnrecognizableLines: true,
		SpaceBeforeInlineComment: true, PreserveSurroundedQuote: true, // a credential_process is a shell's line
	}, path)
	if err != nil {
		return nil, fmt.Errorf("the AWS %s file %s: %w", name, path, err)
	}
	return file, nil
}

// profile returns a profile's settings. The credentials file overrides the other.
func (f *awsFiles) profile(name string) map[string]string {
	section := "profile " + name
	if name == "default" && !f.config.HasSection(section) {
		section = name
	}
	settings := f.config.Section(section).KeysHash()
	maps.Copy(settings, f.keys.Section(name).KeysHash())
	for key, value := range settings {
		if key != "credential_process" {
			settings[key] = strings.Trim(value, `"'`)
		}
	}
	return settings
}

func (f *awsFiles) region() string {
	return cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), f.profile(f.chosen)["region"])
}

// endpoint returns the URL that is set for a service, such as "s3", or "".
func (f *awsFiles) endpoint(service string) string {
	profile := f.profile(f.chosen)
	url := profile["endpoint_url"]
	for _, line := range f.config.Section("services " + profile["services"]).Key(service).NestedValues() {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(name) == "endpoint_url" {
			url = strings.TrimSpace(value)
		}
	}
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_"+strings.ToUpper(service)), os.Getenv("AWS_ENDPOINT_URL"), url)
}

func (f *awsFiles) stsEndpoint() (url, region string) {
	region = cmp.Or(f.region(), "us-east-1")
	amazon := "https://sts." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		amazon += ".cn"
	}
	return cmp.Or(f.endpoint("sts"), amazon), region
}

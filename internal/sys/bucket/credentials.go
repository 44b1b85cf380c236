package bucket

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// ErrNoCredentials says that neither the AWS variables nor the files give any.
var ErrNoCredentials = errors.New("no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them in ~/.aws/credentials")

// processTimeout bounds a credential_process.
const processTimeout = time.Minute

// loadCredentials returns the credentials in the environment, or else those of
// the chosen profile. The machine's own role is used only on request, and then
// alone, because finding it means calling a metadata service.
func loadCredentials(files *awsFiles, instance bool) (*credentials.Credentials, error) {
	if instance {
		return credentials.NewIAM(""), nil
	}
	if creds, err := checked(credentials.NewEnvAWS()); err == nil {
		return creds, nil
	}
	creds, err := files.credentials(files.chosen, nil)
	if err != nil {
		return nil, errors.Join(ErrNoCredentials, err)
	}
	return creds, nil
}

// checked returns creds if they give a whole key.
func checked(creds *credentials.Credentials) (*credentials.Credentials, error) {
	value, err := creds.GetWithContext(nil)
	if err == nil && (value.AccessKeyID == "" || value.SecretAccessKey == "") {
		err = errors.New("there is no access key, or no secret")
	}
	return creds, err
}

// credentials returns those of a profile, which the profiles in via led to.
// minio-go reads keys and single sign-on. It knows nothing of roles, and cannot
// run every credential_process.
func (f *awsFiles) credentials(name string, via []string) (*credentials.Credentials, error) {
	p := f.profile(name)
	hasKey := p["aws_access_key_id"] != ""
	hasSource := p["source_profile"] != "" || p["web_identity_token_file"] != ""
	switch {
	case p["role_arn"] != "" && (!hasKey || hasSource && len(via) == 0): // a key ends a chain of roles
		if slices.Contains(via, name) {
			return nil, fmt.Errorf("profile %s is its own source_profile, and has no key", name)
		}
		return f.assumeRole(name, p, via)
	case p["credential_process"] != "" && !hasKey && p["sso_role_name"] == "":
		return checked(renewing(func(*credentials.CredContext) (credentials.Value, error) {
			return runProcess(p["credential_process"])
		}))
	}
	return checked(credentials.NewFileAWSCredentials("", name))
}

// assumeRole makes no request until the credentials are first needed, so that a
// program can start while STS is down.
func (f *awsFiles) assumeRole(name string, p map[string]string, via []string) (*credentials.Credentials, error) {
	endpoint, region := f.stsEndpoint()
	switch tokenFile := p["web_identity_token_file"]; {
	case p["mfa_serial"] != "":
		return nil, fmt.Errorf("profile %s asks for an MFA code, which cannot be given here: use `aws configure export-credentials`", name)
	case tokenFile != "":
		return credentials.New(&credentials.STSWebIdentity{
			STSEndpoint: endpoint,
			RoleARN:     p["role_arn"],
			GetWebIDTokenExpiry: func() (*credentials.WebIdentityToken, error) {
				token, err := os.ReadFile(tokenFile)
				return &credentials.WebIdentityToken{Token: string(token)}, err
			},
		}), nil
	case p["source_profile"] == "":
		return nil, fmt.Errorf("profile %s has a role_arn, so it needs a source_profile or a web_identity_token_file; credential_source is not supported", name)
	}

	source, err := f.credentials(p["source_profile"], append(via, name))
	if err != nil {
		return nil, err
	}
	seconds, err := strconv.Atoi(cmp.Or(p["duration_seconds"], "3600"))
	if err != nil {
		return nil, fmt.Errorf("profile %s: duration_seconds is not a number", name)
	}
	return renewing(func(cc *credentials.CredContext) (credentials.Value, error) {
		key, err := source.GetWithContext(cc)
		if err != nil {
			return key, err
		}
		role := credentials.STSAssumeRole{STSEndpoint: endpoint, Options: credentials.STSAssumeRoleOptions{
			AccessKey: key.AccessKeyID, SecretKey: key.SecretAccessKey, SessionToken: key.SessionToken,
			Location: region, RoleARN: p["role_arn"], ExternalID: p["external_id"],
			RoleSessionName: cmp.Or(p["role_session_name"], "decant"), DurationSeconds: seconds,
		}}
		if key, err = role.RetrieveWithCredContext(cc); err != nil {
			return key, fmt.Errorf("assuming the role %s: %w", p["role_arn"], err)
		}
		return key, nil
	}), nil
}

// runProcess runs a credential_process in the shell, as the AWS SDK does. Its
// errors quote neither the command nor the output, which may hold secrets.
func runProcess(command string) (credentials.Value, error) {
	ctx, cancel := context.WithTimeout(context.Background(), processTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "cmd.exe", "/C", command)
	}
	cmd.Stderr, cmd.WaitDelay = os.Stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		return credentials.Value{}, fmt.Errorf("credential_process: %w", err)
	}
	var value credentials.Value // whose fields have the names of the output's
	if json.Unmarshal(out, &value) != nil {
		return credentials.Value{}, errors.New("credential_process did not print credentials as JSON")
	}
	value.SignerType = credentials.SignatureV4
	return value, nil
}

// renewing returns credentials that are fetched again shortly before they expire.
func renewing(fetch func(*credentials.CredContext) (credentials.Value, error)) *credentials.Credentials {
	return credentials.New(&provider{fetch: fetch})
}

type provider struct {
	credentials.Expiry
	fetch     func(*credentials.CredContext) (credentials.Value, error)
	permanent bool
}

func (p *provider) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := p.fetch(cc)
	if err == nil {
		p.permanent = value.Expiration.IsZero()
		p.SetExpiration(value.Expiration, credentials.DefaultExpiryWindow)
	}
	return value, err
}

func (p *provider) Retrieve() (credentials.Value, error) { return p.RetrieveWithCredContext(nil) }

func (p *provider) IsExpired() bool { return !p.permanent && p.Expiry.IsExpired() }

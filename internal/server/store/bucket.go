package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// A bucket keeps objects under a prefix on an S3-compatible server.
type bucket struct {
	client       minio.Core
	transport    *http.Transport
	name, prefix string
}

// openBucket takes "bucket/prefix". It makes no request to the server.
func openBucket(location string, instanceCredentials bool) (*bucket, error) {
	name, prefix, _ := strings.Cut(location, "/")
	if err := s3utils.CheckValidBucketName(name); err != nil {
		return nil, fmt.Errorf("expected s3://bucket/prefix: %w", err)
	}
	if prefix = strings.Trim(prefix, "/"); prefix != "" {
		prefix += "/"
	}

	settings, err := loadAWSSettings()
	if err != nil {
		return nil, err
	}
	creds, err := loadAWSCredentials(instanceCredentials)
	if err != nil {
		return nil, err
	}
	transport, err := minio.DefaultTransport(settings.secure)
	if err != nil {
		return nil, err
	}
	if settings.secure && settings.roots != nil {
		transport.TLSClientConfig.RootCAs = settings.roots
	}
	client, err := minio.New(settings.host, &minio.Options{
		Creds:      creds,
		Secure:     settings.secure,
		Region:     settings.region,
		Transport:  transport,
		MaxRetries: 2, // running the query is a better second chance
	})
	if err != nil {
		return nil, err
	}
	return &bucket{client: minio.Core{Client: client}, transport: transport, name: name, prefix: prefix}, nil
}

func (b *bucket) list(ctx context.Context, prefix string) ([]string, error) {
	var names []string
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + prefix}) {
		if info.Err != nil {
			return nil, info.Err
		}
		names = append(names, strings.TrimPrefix(info.Key, b.prefix))
	}
	return names, ctx.Err() // the iterator can stop silently when ctx ends
}

func (b *bucket) open(ctx context.Context, name string) (io.ReadCloser, int64, error) {
	content, info, _, err := b.client.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
	if refusal, ok := errors.AsType[minio.ErrorResponse](err); ok && refusal.Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	return content, info.Size, err
}

// put makes one request, which needs no buffer and leaves no parts behind if the
// process is killed.
func (b *bucket) put(ctx context.Context, name string, content io.Reader, size int64) error {
	opts := minio.PutObjectOptions{ContentType: "application/octet-stream", DisableMultipart: true}
	_, err := b.client.Client.PutObject(ctx, b.name, b.prefix+name, content, size, opts)
	return err
}

func (b *bucket) remove(ctx context.Context, name string) error {
	return b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{})
}

func (b *bucket) close() { b.transport.CloseIdleConnections() }

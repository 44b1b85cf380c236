package store

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/internal/testing/s3test"
)

// testBackend runs what must hold of any backend, each part in a new location.
func testBackend(t *testing.T, newLocation func(*testing.T) string) {
	lockURL := pgtest.URL(t)
	for name, test := range map[string]func(*testing.T, func() *replica){
		"a result outlives its builder":               testResultOutlivesItsBuilder,
		"the newest result that is fresh enough wins": testNewestFreshResultWins,
		"an unreadable result is a miss":              testUnreadableResultIsAMiss,
		"half a result is never visible":              testHalfAResultIsNeverVisible,
		"only our expired objects are deleted":        testSweep,
		"the oldest results make room":                testOldestResultsMakeRoom,
		"a record is kept until it expires":           testRecords,
	} {
		t.Run(name, func(t *testing.T) {
			location := newLocation(t)
			test(t, func() *replica { return newReplica(t, Config{Location: location}, lockURL) })
		})
	}
}

func TestAFolder(t *testing.T) { testBackend(t, (*testing.T).TempDir) }

func TestABucket(t *testing.T) {
	server := s3test.Start(t)
	server.Setenv(t)
	newLocation := func(*testing.T) string { return "s3://" + s3test.Bucket + "/some place/" + rand.Text() }
	testBackend(t, newLocation)

	t.Run("a sweep stays within its prefix", func(t *testing.T) {
		lockURL := pgtest.URL(t)
		o := newObject("key", time.Now(), time.Now().Add(-time.Hour))
		content, outside := sealed(o, "theirs"), []string{"", "ours", "ours2/", "ours/below/"}
		for _, prefix := range outside {
			if _, err := server.Client.PutObject(t.Context(), s3test.Bucket, prefix+o.name, strings.NewReader(content), int64(len(content)), minio.PutObjectOptions{}); err != nil {
				t.Fatal(err)
			}
		}
		if err := newReplica(t, Config{Location: "s3://" + s3test.Bucket + "/ours"}, lockURL).sweep(t.Context()); err != nil {
			t.Error(err)
		}
		for _, prefix := range outside {
			if _, err := server.Client.StatObject(t.Context(), s3test.Bucket, prefix+o.name, minio.StatObjectOptions{}); err != nil {
				t.Errorf("under %q: %v", prefix, err)
			}
		}
	})

	t.Run("a versioned bucket keeps nothing that was deleted", func(t *testing.T) {
		const name = "versioned"
		if err := errors.Join(server.Client.MakeBucket(t.Context(), name, minio.MakeBucketOptions{}), server.Client.EnableVersioning(t.Context(), name)); err != nil {
			t.Fatal(err)
		}
		r := newReplica(t, Config{Location: "s3://" + name}, pgtest.URL(t))
		r.stopSweeping()
		live := r.plant("live", 0, time.Hour)
		r.plant("expired", time.Hour, -time.Second)
		if err := r.sweep(t.Context()); err != nil {
			t.Error(err)
		}
		var versions []string
		for info := range server.Client.ListObjectsIter(t.Context(), name, minio.ListObjectsOptions{WithVersions: true}) {
			versions = append(versions, info.Key)
		}
		if !slices.Equal(versions, []string{live.name}) {
			t.Errorf("the bucket has the versions %q", versions)
		}
	})

	t.Run("a wrong secret is logged, but not shown", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
		r := newReplica(t, Config{Location: newLocation(t)}, pgtest.URL(t))
		r.gets("", "")
		r.logged("signature")
		r.Close()
		if strings.Contains(r.log.String(), "hunter2") {
			t.Errorf("the log has the secret:\n%s", &r.log)
		}
	})

	t.Run("a transfer that is cut gives no result", func(t *testing.T) {
		proxy := pgtest.NewProxy(t, server.URL)
		t.Setenv("AWS_ENDPOINT_URL", proxy.URL())
		r := newReplica(t, Config{Location: newLocation(t)}, pgtest.URL(t))
		r.plant(strings.Repeat("x", 32<<20), 0, time.Hour)
		r.Share(t.Context(), "key", time.Hour, func(_ time.Time, content io.Reader) error {
			proxy.Cut()
			n, err := io.Copy(io.Discard, content)
			if err == nil {
				t.Errorf("%d bytes passed for the result", n)
			}
			return err
		}, nil)
		r.counted(Stats{StoreFailures: 1})
	})

	t.Run("a silent server is waited for once", func(t *testing.T) {
		proxy := pgtest.NewProxy(t, server.URL)
		t.Setenv("AWS_ENDPOINT_URL", proxy.URL())
		r := newReplica(t, Config{Location: newLocation(t)}, pgtest.URL(t))
		proxy.Silence(pgtest.Both)
		r.gets("", "")
		first := r.outage.Load()
		r.gets("", "")
		if r.outage.Load() != first {
			t.Error("the server was tried again at once")
		}
		r.counted(Stats{StoreFailures: 2})
		r.logged("store unavailable")
	})
}

func testResultOutlivesItsBuilder(_ *testing.T, start func() *replica) {
	result := strings.Repeat("result ", 500_000)
	builder := start()
	builder.gets(result, result)
	builder.counted(Stats{Saved: 1})
	builder.Close()

	later := start()
	later.gets(result, "its own")
	later.counted(Stats{Loaded: 1})
}

func testNewestFreshResultWins(_ *testing.T, start func() *replica) {
	r := start()
	r.plant("stale", 61*time.Minute, time.Hour)
	r.plant("from a wild clock", -time.Hour, time.Hour)
	r.gets("its own", "its own")
	r.plant("older, but saved later", time.Minute, time.Hour)
	r.gets("its own", "another")
}

func testUnreadableResultIsAMiss(t *testing.T, start func() *replica) {
	r := start()
	for name, spoil := range map[string]func(string) string{
		"another version": func(s string) string { return strings.Replace(s, " v1 ", " v2 ", 1) },
		"a changed byte":  func(s string) string { return strings.Replace(s, "stored", "Stored", 1) },
		"cut short":       func(s string) string { return s[:len(s)-1] },
		"a line alone":    func(s string) string { return s[:strings.IndexByte(s, '\n')+1] },
		"a byte alone":    func(s string) string { return s[:1] },
	} {
		for _, old := range r.names() {
			if err := r.backend.remove(t.Context(), old); err != nil {
				t.Fatal(err)
			}
		}
		o := newObject("key", time.Now(), time.Now().Add(time.Hour))
		r.put(o.name, spoil(sealed(o, "stored")))
		r.put(strings.Replace(o.name, ".v1.", ".v2.", 1), sealed(o, "stored"))
		r.gets(name, name)
	}
	r.counted(Stats{Saved: 5, Unreadable: 5})
	if _, _, err := r.backend.open(t.Context(), "missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing object gave %v", err)
	}
}

func testHalfAResultIsNeverVisible(t *testing.T, start func() *replica) {
	r := start()
	half := io.MultiReader(strings.NewReader(strings.Repeat("x", 1<<20)), iotest.ErrReader(errors.New("broken")))
	r.Share(t.Context(), "key", time.Hour, nil, func() (time.Time, io.Reader, int64, error) { return time.Now(), half, 2 << 20, nil })
	if names := r.names(); len(names) > 0 {
		t.Errorf("the store has %v", names)
	}
	r.counted(Stats{StoreFailures: 1})
}

func testSweep(t *testing.T, start func() *replica) {
	r := start()
	r.stopSweeping()
	live, expired := r.plant("live", time.Hour, time.Hour), r.plant("expired", time.Hour, -time.Second)
	killed := newObject("key", time.Now(), expired.expires)
	r.put(killed.name+partialSuffix, killed.firstLine()+"half a res")
	keep := map[string]string{
		"notes.txt":           "someone's notes",
		expired.name + ".bak": sealed(expired, "a backup"),
		"copy" + expired.name: sealed(expired, "a copy"),
		newObject("key", time.Now(), expired.expires).name: strings.Repeat("only named like ours", 20),
		strings.Replace(expired.name, ".v1.", ".v2.", 1):   "a later version's",
	}
	for name, content := range keep {
		r.put(name, content)
	}

	if err := r.sweep(t.Context()); err != nil {
		t.Error(err)
	}
	keep[live.name] = ""
	if got, want := slices.Sorted(slices.Values(r.names())), slices.Sorted(maps.Keys(keep)); !slices.Equal(got, want) {
		t.Errorf("the store has\n%q, want\n%q", got, want)
	}
}

func TestASavedResultIsPrivateAndExpiresSoonAfterItsAge(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	r := newReplica(t, Config{Location: dir}, pgtest.URL(t))
	r.gets("result", "result")
	o, _ := parseObject(r.names()[0])
	if life := o.expires.Sub(o.taken); life <= time.Hour || life > time.Hour+5*time.Minute {
		t.Errorf("it expires after %v", life)
	}
	for _, path := range []string{dir, filepath.Join(dir, "key"+keyDirSuffix), filepath.Join(dir, "key"+keyDirSuffix, o.name)} {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
}

func TestAResultWithTheLongestAgeIsStillFound(t *testing.T) {
	r := newReplica(t, Config{Location: t.TempDir()}, pgtest.URL(t))
	r.share(t.Context(), math.MaxInt64, func() (string, error) { return "first", nil })
	r.gets("first", "second")
}

func TestATransferIsCancelledOnlyWhenItStopsMoving(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, dog := watch(t.Context())
		defer dog.stop()
		transfer := dog.reader(rand.Reader)
		for range 10 {
			time.Sleep(stallTimeout - time.Second)
			if _, err := transfer.Read(make([]byte, minProgress)); err != nil || ctx.Err() != nil {
				t.Fatal(err, context.Cause(ctx))
			}
		}
		time.Sleep(stallTimeout + time.Second)
		if err := context.Cause(ctx); !errors.Is(err, errStalled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestABucketWithAPrivateCertificateNeedsItsBundle(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<ListBucketResult><Contents><Key>a</Key></Contents></ListBucketResult>`)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	s3test.ClearEnv(t)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_REGION", "north")
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	list := func() ([]entry, error) {
		b, err := openBucket("s3://results", false)
		if err != nil {
			t.Fatal(err)
		}
		defer b.close()
		return b.list(t.Context(), "")
	}
	if _, err := list(); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with no bundle: %v", err)
	}

	t.Setenv("AWS_CA_BUNDLE", filepath.Join(t.TempDir(), "bundle.pem"))
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(os.Getenv("AWS_CA_BUNDLE"), bundle, 0o600); err != nil {
		t.Fatal(err)
	}
	if names, err := list(); err != nil || !slices.Equal(names, []entry{{name: "a"}}) {
		t.Errorf("with the bundle: %v, %v", names, err)
	}
}

func TestALocationThatIsNeitherFolderNorBucketIsRefused(t *testing.T) {
	s3test.ClearEnv(t)
	for _, location := range []string{"http://127.0.0.1:1/bucket", "gs://bucket", "s3://", "s3:///prefix"} {
		if _, err := openBackend(&Config{Location: location}); !strings.Contains(fmt.Sprint(err), "s3://bucket/prefix") {
			t.Errorf("%s gave %v", location, err)
		}
	}
}

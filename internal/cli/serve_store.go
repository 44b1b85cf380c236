package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/pflag"

	"github.com/decant-db/decant/internal/server/store"
)

// storeFlags make a server one of several replicas.
type storeFlags struct {
	location, lockDB string
	lockWait         time.Duration
	instanceRole     bool
}

func (f *storeFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.location, "store", "", "share results with other replicas through this `DIR` or s3://bucket/prefix")
	flags.BoolVar(&f.instanceRole, "store-instance-role", false, "take S3 credentials from this machine's role, through its metadata service")
	flags.StringVar(&f.lockDB, "lock-db", "", "the `URL` or keywords of a direct connection to the primary, for the store's locks (default: the reports' connection)")
	flags.DurationVar(&f.lockWait, "lock-wait", store.DefaultLockWait, "the longest wait for another replica's build")
}

// open returns the store that the flags name, or nil if they name none.
func (f *storeFlags) open(ctx context.Context, reportsDB *pgx.ConnConfig, logger *slog.Logger) (*store.Store, error) {
	switch {
	case f.location == "" && (f.lockDB != "" || f.instanceRole):
		return nil, errors.New("--lock-db and --store-instance-role need --store")
	case f.location == "":
		return nil, nil
	case f.lockWait <= 0:
		return nil, errors.New("--lock-wait must be above zero")
	}
	config := store.Config{Location: f.location, InstanceCredentials: f.instanceRole, LockDB: reportsDB, LockWait: f.lockWait, Logger: logger}
	if f.lockDB != "" {
		lockDB, err := parseConnString(f.lockDB)
		if err != nil {
			return nil, fmt.Errorf("--lock-db: %w", err)
		}
		warn(lockDB.Warnings...)
		config.LockDB = lockDB.ForConnection()
	}
	return store.Open(ctx, config)
}

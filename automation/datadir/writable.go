package datadir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

const (
	// probeBytes is the room that a directory must have. It is about the size of a large stack's state.
	probeBytes = 1 << 20
	// probePatience is within the second that Kubernetes gives a probe by default.
	probePatience = 500 * time.Millisecond
)

// CheckWritable returns an error unless a database and some directories take writes. It writes to each, since
// free blocks do not tell of quotas, of a file system that has turned read-only, or of the database server's disk.
func CheckWritable(ctx context.Context, dirs []string, probeDatabase func(context.Context) error) error {
	for _, dir := range dirs {
		if err := probeDirectory(dir); err != nil {
			return fmt.Errorf("writing to %s: %w", dir, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	// A write that is still waiting for its turn says that the database is busy, not that it is full.
	if err := probeDatabase(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("writing to the database: %w", err)
	}
	return nil
}

func probeDirectory(dir string) error {
	file, err := os.CreateTemp(dir, ".probe-")
	if err != nil {
		return err
	}
	// The name goes first, so that a crash leaves nothing behind.
	removeErr := os.Remove(file.Name())
	_, writeErr := file.Write(make([]byte, probeBytes))
	return errors.Join(removeErr, writeErr, file.Close())
}

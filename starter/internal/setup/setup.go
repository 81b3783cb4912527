// Package setup is `headroom setup`, which prepares Temporal for Headroom, and
// `headroom teardown`, which removes what a cluster has left there and in Redis.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/control/admin"
	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

const (
	defaultRetention = 7 * 24 * time.Hour
	pollInterval     = 250 * time.Millisecond
)

// Command returns `headroom setup`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Create Headroom's namespace in Temporal",
		Long: `Create the Temporal namespace that the config names, and check that its workflows can be
listed. Headroom needs no search attributes of its own. It is safe to repeat: a namespace
that exists keeps its retention, unless that is too short or --retention is given.`,
		Example: "  TEMPORAL_ADDRESS=temporal:7233 TEMPORAL_NAMESPACE=headroom headroom setup",
		Args:    cobra.NoArgs,
	}
	retention := cmd.Flags().Duration("retention", defaultRetention, "how long Temporal keeps a workflow that has ended")
	cmd.RunE = session.Flags(cmd)(func(ctx context.Context, s *session.Session, _ []string) error {
		if *retention < admin.MinRetention {
			return cli.BadInput(fmt.Errorf("--retention: %v would lose the totals of nodes that leave; give at least %v",
				wire.Duration(*retention), wire.Duration(admin.MinRetention)))
		}
		r, err := prepare(ctx, s.Control.Namespace, *retention, cmd.Flags().Changed("retention"))
		if err != nil {
			return fmt.Errorf("%w; %s", err, admin.Remedy(err))
		}
		return cli.Report(cmd, s.JSON, r, r.describe)
	})
	return cmd
}

type prepared struct {
	Namespace string        `json:"namespace"`
	Address   string        `json:"address"`
	Created   bool          `json:"created"`
	Retention wire.Duration `json:"retention"`
	// RetentionWas is set if it has been changed.
	RetentionWas wire.Duration `json:"retention_was,omitempty"`
}

// prepare asks before it writes, so that it also serves where only others may create namespaces.
func prepare(ctx context.Context, namespace admin.Namespace, retention time.Duration, stated bool) (prepared, error) {
	r := prepared{Namespace: namespace.Name, Address: namespace.Address}
	has, err := namespace.Retention(ctx)
	if errors.Is(err, admin.ErrNoNamespace) {
		if r.Created, err = namespace.Create(ctx, retention); err == nil {
			has, err = namespace.Retention(ctx) // another setup may have come first
		}
	}
	if err != nil {
		return r, err
	}
	if has != retention && (stated || has < admin.MinRetention) {
		if err := namespace.SetRetention(ctx, retention); err != nil {
			return r, err
		}
		r.RetentionWas, has = wire.Duration(has), retention
	}
	r.Retention = wire.Duration(has)

	// Temporal's servers learn of a new namespace within seconds.
	for {
		if err := namespace.CheckListing(ctx); !errors.Is(err, admin.ErrNoNamespace) || !loop.Sleep(ctx, pollInterval) {
			return r, err
		}
	}
}

func (r prepared) describe(w io.Writer) {
	name := cli.Plain(r.Namespace)
	switch {
	case r.Created:
		fmt.Fprintf(w, "created namespace %s at %s, with a retention of %v\n", name, r.Address, r.Retention)
	case r.RetentionWas != 0:
		fmt.Fprintf(w, "changed the retention of namespace %s at %s from %v to %v\n", name, r.Address, r.RetentionWas, r.Retention)
	default:
		fmt.Fprintf(w, "namespace %s at %s is ready, with a retention of %v; nothing was changed\n", name, r.Address, r.Retention)
	}
}

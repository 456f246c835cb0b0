package store

import "github.com/berth-infra/berth/automation/internal/lifecycle"

func indexesClaims(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	borrowing := func(tx *Tx, c *lifecycle.Cluster) error {
		err := f.applying("")(tx, c)
		c.Spec.DNS.LocalZoneID = "Z1"
		return err
	}
	f.update(s, "a", borrowing)
	f.update(s, "b", borrowing)
	claims := func() []string {
		rows, err := column(ctx, s.reads, `SELECT cluster || ' ' || name FROM claims ORDER BY 1`)
		must(f.t, err)
		return rows
	}
	whole := claims()
	// The earlier release gave its records no version, and made no claim on a borrowed zone.
	writeAsEarlierRelease := func(clusters string) {
		f.exec(s, `UPDATE clusters SET version = 1, doc = replace(doc, '"recordVersion":3,', '') WHERE name IN (`+clusters+`)`)
		f.exec(s, `DELETE FROM claims WHERE lower(name) LIKE '%z1' AND cluster IN (`+clusters+`)`)
	}
	writeAsEarlierRelease(`'a', 'b'`)
	f.equal(len(whole)-2, len(claims()), nil)
	must(f.t, s.IndexClaims(ctx))
	f.equal(whole, claims(), nil)

	// A replica that has not been upgraded yet can write after that. The record's next write puts it right.
	writeAsEarlierRelease(`'b'`)
	f.update(s, "b", func(*Tx, *lifecycle.Cluster) error { return nil })
	f.equal(whole, claims(), nil)
}

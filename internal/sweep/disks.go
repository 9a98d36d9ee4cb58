package sweep

import (
	"cmp"
	"slices"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sys/disk"
	"github.com/janitor/janitor/report"
)

// A disk is nearly full with less than a twentieth of it free, unless that is more than comfortable.
const nearlyFull, comfortable = 20, 20 << 30

// wantedFree is the bytes under which a disk is short of room.
func wantedFree(c *config.Config, u disk.Usage) int64 {
	return cmp.Or(c.Disk.MinFree.Of(u.Total), min(u.Total/nearlyFull, comfortable))
}

// Gauge says how full a disk is now. One that does not answer is never short.
func Gauge(c *config.Config, path string) report.Disk {
	u, _ := disk.Disk{Path: path}.Usage()
	return report.Disk{
		Path: path, Total: u.Total, Free: u.Free, TotalInodes: u.Inodes, FreeInodes: u.FreeInodes,
		MinFree: c.Disk.MinFree.Of(u.Total), Short: u.Lack(wantedFree(c, u)) > 0,
	}
}

// lackOf is the bytes that a disk must be given to be short no more.
func lackOf(c *config.Config, path string) int64 {
	u, _ := disk.Disk{Path: path}.Usage()
	return u.Lack(wantedFree(c, u))
}

// Disks gauges those of the stores, the temp dirs and the plan's trees, the fullest first.
func (p *Plan) Disks() (all []report.Disk) {
	paths := p.env.Config.Temps()
	for _, pt := range nearStores(p.env) {
		paths = append(paths, pt.store.Dir)
	}
	for n := range p.Wanted {
		if n.Path != "" && n.Share.Disk >= 1<<20 {
			paths = append(paths, n.Path)
		}
	}
	seen := map[uint64]bool{}
	for _, path := range paths {
		if dev := disk.Device(path); !seen[dev] {
			seen[dev], all = true, append(all, Gauge(p.env.Config, disk.Of(path).Path))
		}
	}
	all = slices.DeleteFunc(all, func(d report.Disk) bool { return d.Total == 0 })
	slices.SortStableFunc(all, func(a, b report.Disk) int { return cmp.Compare(b.Used(), a.Used()) })
	return all
}

// place is the disk on which room is wanted. The zero value is any.
type place struct{ disk.Disk }

// tightest is the fullest of the disks that are short, if one is.
func tightest(disks []report.Disk) place {
	if i := slices.IndexFunc(disks, func(d report.Disk) bool { return d.Short }); i >= 0 {
		return place{disk.Of(disks[i].Path)}
	}
	return place{}
}

func (pl place) has(path string) bool { return pl.Path == "" || disk.Device(path) == pl.Dev }

func (pl place) holds(n *plan.Node) bool { return n.Path != "" && n.Share.Disk > 0 && pl.has(n.Path) }

// cramped reports whether a store that the sweep must write may have no room for that.
func (p *Plan) cramped() bool {
	return slices.ContainsFunc(p.split(), func(pt *part) bool {
		u, _ := disk.Of(pt.store.Dir).Usage()
		return u.Cramped()
	})
}

package containers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

// isNative reports whether a running container's pid means the same here. That of a virtual machine may be anything's.
func (s *survey) isNative(c *engine.Container) bool {
	const starting = time.Minute
	p, found := s.table.Get(c.State.Pid)
	if !found || p.Began().Sub(c.State.StartedAt).Abs() > starting {
		return false
	}
	inner, nested := p.InnerPID()
	return nested && inner == 1
}

// measure gives each running stack of an agent its processes, its memory and its traffic.
func (s *survey) measure(ctx context.Context) {
	stacks := slices.DeleteFunc(slices.Clone(s.stacks), func(st *stack) bool {
		ours := len(st.dirs) > 0 && st.first(foreign) == nil || st.server != "" || st.owner.Agent != "" || st.reaperGone
		return !ours || len(st.running()) == 0
	})
	far := map[engine.Engine][]string{}
	native := make([]bool, len(stacks))
	for i, st := range stacks {
		native[i] = !slices.ContainsFunc(st.running(), func(c *engine.Container) bool { return !s.isNative(c) })
		for _, c := range st.running() {
			if !native[i] {
				far[c.Engine] = append(far[c.Engine], c.ID)
			}
		}
	}
	stats, errs := map[engine.Engine]map[string]engine.Stats{}, map[engine.Engine]error{}
	for e, ids := range far {
		stats[e], errs[e] = e.Stats(ctx, ids)
	}
	connections := sync.OnceValues(func() ([]proc.Connection, error) { return outward(ctx) })
	counters := make([]counter, len(stacks))
	parallel.Each(len(stacks), func(i int) {
		st := stacks[i]
		if e := st.members[0].Engine; native[i] {
			counters[i] = s.bySystem(ctx, st)
		} else {
			counters[i], st.err = byEngine(st, stats[e]), cmp.Or(st.err, errs[e])
		}
		if ports := st.ports(); len(ports) > 0 {
			all, err := connections()
			st.err = cmp.Or(st.err, err)
			st.connected = st.connected || slices.ContainsFunc(all, func(c proc.Connection) bool { return slices.Contains(ports, int(c.Local.Port())) })
		}
	})
	for i, st := range stacks {
		s.compare(st, counters[i])
	}
}

// outward returns the machine's connections, and those within it from their far end too: a port that the kernel forwards has no socket.
func outward(ctx context.Context) ([]proc.Connection, error) {
	all, err := proc.Connections(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot tell who is connected to its ports: %w", err)
	}
	for _, c := range all {
		if c.Remote.Addr().IsLoopback() || c.Remote.Addr() == c.Local.Addr() {
			all = append(all, proc.Connection{Local: c.Remote, Remote: c.Local})
		}
	}
	return all, nil
}

// bySystem reads a stack whose containers are processes of this machine.
func (s *survey) bySystem(ctx context.Context, st *stack) (now counter) {
	var inside []netip.Addr
	for _, c := range st.members {
		for _, n := range c.Network.Networks {
			v4, _ := netip.ParseAddr(n.IPAddress)
			v6, _ := netip.ParseAddr(n.GlobalIPv6Address)
			inside = append(inside, v4, v6)
		}
	}
	for _, c := range st.running() {
		family := s.table.Family(c.State.Pid)
		st.processes = append(st.processes, family...)
		if strings.HasPrefix(c.HostConfig.NetworkMode, "container:") {
			continue // The other container counts it.
		}
		t, err := proc.TrafficOf(c.State.Pid)
		if !fsx.Missing(err) {
			st.err = cmp.Or(st.err, err)
		}
		if c.HostConfig.NetworkMode == "host" { // The counters are the whole machine's.
			open := proc.Inspect(ctx, family)
			st.connected = st.connected || proc.ContactOf(open).Clients > 0
			if slices.ContainsFunc(open, func(in proc.Inside) bool { return in.Unreadable != nil }) {
				st.blind = "it has the machine's own network, and its clients cannot be seen"
			}
			continue
		}
		now.Surplus += t.Surplus
		st.connected = st.connected || slices.ContainsFunc(t.Connections, func(conn proc.Connection) bool {
			return conn.Accepted && !conn.Remote.Addr().IsLoopback() && !slices.Contains(inside, conn.Remote.Addr())
		})
	}
	usages, _ := proc.Measure(ctx, st.processes) // Another user's process shows only its resident memory.
	for i, usage := range usages {
		st.memory += cmp.Or(usage.Memory, st.processes[i].Resident)
	}
	return now
}

// byEngine reads a stack whose processes cannot be seen from here.
func byEngine(st *stack, stats map[string]engine.Stats) (now counter) {
	for _, c := range st.running() {
		st.memory += stats[c.Name].Memory
		now.Received += stats[c.Name].Received
		now.Sent += stats[c.Name].Sent
	}
	if st.first(there) == nil && (fsx.Exists("/.dockerenv") || fsx.Exists("/run/.containerenv")) {
		st.blind = "janitor runs in a container, and the engine outside it"
	}
	return now
}

// sameCommand is how long traffic counts for the janitor that has found it: one command looks several times.
const sameCommand = 60

func (s *survey) compare(st *stack, now counter) {
	for _, c := range st.running() {
		now.Stamp += memberOf(c).ticket()
	}
	now.Stamp, now.Connected = store.FileName(now.Stamp), st.connected
	last := s.before.Traffic[st.target]
	switch {
	case now.Stamp != last.Stamp:
	case differs(last, now):
		st.traffic, now.SeenBy, now.SeenAt = true, os.Getpid(), s.env.Now.Unix()
	case last.SeenBy == os.Getpid() && s.env.Now.Unix()-last.SeenAt < sameCommand:
		st.traffic, now.SeenBy, now.SeenAt = true, last.SeenBy, last.SeenAt
	}
	s.after.Traffic[st.target] = now
}

// differs reports whether a stack has talked to others between two looks. What its containers send
// each other they also receive, and an idle one receives broadcasts and sends nothing.
func differs(last, now counter) bool {
	rounding := (now.Received + now.Sent) / 100
	sent, received := now.Sent-last.Sent, now.Received-last.Received
	return last.Connected || now.Surplus != last.Surplus || sent > 0 && max(sent-received, received-sent) > rounding
}

// weigh asks for the disk of what may go. That is a courtesy, and slow.
func (s *survey) weigh(ctx context.Context, items []kind.Item) {
	ids, volumes := map[engine.Engine][]string{}, map[engine.Engine]bool{}
	var heavy []*kind.Item
	for i := range items {
		it := &items[i]
		if it.Verdict != report.Dead && it.Verdict != report.Held || len(it.Serves) > 0 && s.env.Alone {
			continue
		}
		heavy = append(heavy, it)
		switch data := it.Data.(type) {
		case *stopped:
			ids[data.Engine] = append(ids[data.Engine], idsOf(data.Members)...)
		case *volume:
			volumes[data.Engine] = true
		}
	}
	sizes, volumeSizes := map[string]int64{}, map[engine.Engine]map[string]int64{}
	for e := range ids {
		found, _ := e.Sizes(ctx, ids[e])
		maps.Copy(sizes, found)
	}
	for e := range volumes {
		volumeSizes[e], _ = e.VolumeSizes(ctx)
	}
	for _, it := range heavy {
		switch data := it.Data.(type) {
		case *stopped:
			for _, m := range data.Members {
				it.Cost.Disk += sizes[m.ID]
			}
		case *volume:
			it.Cost.Disk = volumeSizes[data.Engine][data.Name]
		}
		it.Details["disk_bytes"] = strconv.FormatInt(it.Cost.Disk, 10)
		if it.Cost.Disk > 0 {
			it.Reason = human.Size(it.Cost.Disk) + " on disk, " + it.Reason
		}
	}
}

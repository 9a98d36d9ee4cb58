# Alerts on janitor's metrics, as node_exporter's textfile collector serves them.
# The times suit a sweep at least every hour: raise them for a slower schedule.
groups:
  - name: janitor
    rules:
      - alert: JanitorNotSweeping
        expr: time() - janitor_last_good_sweep_timestamp_seconds > 3 * 3600
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: No sweep on {{ $labels.instance }} has ended without an error for 3 hours.
          action: Run janitor schedule status there as {{ $labels.user }}.
      - alert: JanitorErrors
        expr: janitor_errors > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Sweeps on {{ $labels.instance }} keep failing on {{ $labels.kind }}.
          action: Run janitor audit --all-repos there as {{ $labels.user }}.
      - alert: JanitorDeadItemsRemain
        expr: janitor_items{verdict="dead"} > 0
        for: 1d
        labels:
          severity: info
        annotations:
          summary: Dead items of the kind {{ $labels.kind }} have been on {{ $labels.instance }} for a day.
          action: Reap that kind there as {{ $labels.user }}, or enable it in the config.
      - alert: JanitorLeftoversLarge
        expr: sum without (kind, verdict) (janitor_item_bytes{verdict=~"dead|held"} unless janitor_memory_bytes) > 10 * 2^30
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Leftovers on {{ $labels.instance }} take more than 10 GiB of disk.
          action: Run janitor audit --all-repos there as {{ $labels.user }}.
      - alert: JanitorMemoryLeaked
        expr: sum without (kind, verdict) (janitor_memory_bytes{verdict=~"dead|held"}) > 2 * 2^30
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: What agents have left running on {{ $labels.instance }} holds more than 2 GiB of memory.
          action: Run janitor audit processes tmux there as {{ $labels.user }}.
      - alert: JanitorDiskFull
        expr: janitor_notices{cause="full-disk"} > 0
        labels:
          severity: critical
        annotations:
          summary: A sweep could not make enough room on a disk of {{ $labels.instance }}.
          action: Run janitor status there as {{ $labels.user }}.
      - alert: JanitorRunawayFile
        expr: janitor_notices{cause="runaway-file"} > 0
        labels:
          severity: critical
        annotations:
          summary: An orphan on {{ $labels.instance }} writes a file that grows fast.
          action: Run janitor status there as {{ $labels.user }}.
      - alert: JanitorSpinningOrphan
        expr: janitor_notices{cause="spinning-orphan"} > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: An orphan on {{ $labels.instance }} keeps a core busy.
          action: Run janitor status there as {{ $labels.user }}.

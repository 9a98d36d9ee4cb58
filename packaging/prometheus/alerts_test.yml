# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 5m
tests:
  - name: a job that stops
    interval: 5m
    input_series:
      - {series: 'janitor_last_good_sweep_timestamp_seconds{instance="well",user="ci"}', values: 0+300x60}
      - {series: 'janitor_last_good_sweep_timestamp_seconds{instance="stuck",user="ci"}', values: 600x60}
    alert_rule_test:
      - {alertname: JanitorNotSweeping, eval_time: 3h30m}
      - alertname: JanitorNotSweeping
        eval_time: 4h
        exp_alerts:
          - exp_labels: {instance: stuck, user: ci, severity: warning}
            exp_annotations:
              summary: No sweep on stuck has ended without an error for 3 hours.
              action: Run janitor schedule status there as ci.
  - name: errors that last, and errors that pass
    interval: 5m
    input_series:
      - {series: 'janitor_errors{instance="a",user="ci",kind="refs"}', values: 1x14 0x10}
      - {series: 'janitor_errors{instance="a",user="ci",kind="diffs"}', values: 0x10 1x4 0x10}
    alert_rule_test:
      - alertname: JanitorErrors
        eval_time: 65m
        exp_alerts:
          - exp_labels: {instance: a, user: ci, kind: refs, severity: warning}
            exp_annotations:
              summary: Sweeps on a keep failing on refs.
              action: Run janitor audit --all-repos there as ci.
      - {alertname: JanitorErrors, eval_time: 90m}
  - name: dead items that no sweep takes
    interval: 5m
    input_series:
      - {series: 'janitor_items{instance="a",user="ci",kind="tmux",verdict="dead"}', values: 2x300}
      - {series: 'janitor_items{instance="a",user="ci",kind="refs",verdict="live"}', values: 9x300}
    alert_rule_test:
      - {alertname: JanitorDeadItemsRemain, eval_time: 23h}
      - alertname: JanitorDeadItemsRemain
        eval_time: 24h30m
        exp_alerts:
          - exp_labels: {instance: a, user: ci, kind: tmux, verdict: dead, severity: info}
            exp_annotations:
              summary: Dead items of the kind tmux have been on a for a day.
              action: Reap that kind there as ci, or enable it in the config.
  - name: sizes add up, and live items do not count
    interval: 5m
    input_series:
      - {series: 'janitor_item_bytes{instance="a",user="ci",kind="worktrees",verdict="held"}', values: 6000000000x20}
      - {series: 'janitor_item_bytes{instance="a",user="ci",kind="diffs",verdict="dead"}', values: 6000000000x20}
      - {series: 'janitor_item_bytes{instance="b",user="ci",kind="worktrees",verdict="live"}', values: 90000000000x20}
    alert_rule_test:
      - alertname: JanitorLeftoversLarge
        eval_time: 90m
        exp_alerts:
          - exp_labels: {instance: a, user: ci, severity: warning}
            exp_annotations:
              summary: Leftovers on a take more than 10 GiB of disk.
              action: Run janitor audit --all-repos there as ci.
  - name: leaked memory adds up, and is not disk
    interval: 5m
    input_series:
      - {series: 'janitor_memory_bytes{instance="a",user="ci",kind="processes",verdict="held"}', values: 1500000000x20}
      - {series: 'janitor_memory_bytes{instance="a",user="ci",kind="tmux",verdict="dead"}', values: 1500000000x20}
      - {series: 'janitor_memory_bytes{instance="b",user="ci",kind="processes",verdict="live"}', values: 9000000000x20}
      - {series: 'janitor_memory_bytes{instance="c",user="ci",kind="processes",verdict="dead"}', values: 20000000000x20}
      - {series: 'janitor_item_bytes{instance="c",user="ci",kind="processes",verdict="dead"}', values: 20000000000x20}
    alert_rule_test:
      - {alertname: JanitorLeftoversLarge, eval_time: 90m}
      - {alertname: JanitorMemoryLeaked, eval_time: 20m}
      - alertname: JanitorMemoryLeaked
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: a, user: ci, severity: warning}
            exp_annotations:
              summary: What agents have left running on a holds more than 2 GiB of memory.
              action: Run janitor audit processes tmux there as ci.
          - exp_labels: {instance: c, user: ci, severity: warning}
            exp_annotations:
              summary: What agents have left running on c holds more than 2 GiB of memory.
              action: Run janitor audit processes tmux there as ci.
  - name: each cause has its alert, and each user their own
    interval: 5m
    input_series:
      - {series: 'janitor_notices{instance="a",user="ci",cause="full-disk"}', values: 1x10 0x10}
      - {series: 'janitor_notices{instance="a",user="dev",cause="full-disk"}', values: 0x20}
      - {series: 'janitor_notices{instance="a",user="ci",cause="runaway-file"}', values: 1x10 0x10}
      - {series: 'janitor_notices{instance="a",user="dev",cause="runaway-file"}', values: 0x20}
      - {series: 'janitor_notices{instance="a",user="ci",cause="spinning-orphan"}', values: 1x10 0x10}
      - {series: 'janitor_notices{instance="a",user="dev",cause="spinning-orphan"}', values: 0x20}
    alert_rule_test:
      - {alertname: JanitorSpinningOrphan, eval_time: 20m}
      - alertname: JanitorDiskFull
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: a, user: ci, cause: full-disk, severity: critical}
            exp_annotations:
              summary: A sweep could not make enough room on a disk of a.
              action: Run janitor status there as ci.
      - {alertname: JanitorDiskFull, eval_time: 70m}
      - alertname: JanitorRunawayFile
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: a, user: ci, cause: runaway-file, severity: critical}
            exp_annotations:
              summary: An orphan on a writes a file that grows fast.
              action: Run janitor status there as ci.
      - {alertname: JanitorRunawayFile, eval_time: 70m}
      - alertname: JanitorSpinningOrphan
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: a, user: ci, cause: spinning-orphan, severity: warning}
            exp_annotations:
              summary: An orphan on a keeps a core busy.
              action: Run janitor status there as ci.
      - {alertname: JanitorSpinningOrphan, eval_time: 70m}

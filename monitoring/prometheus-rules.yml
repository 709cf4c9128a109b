# Alerts on the meters of millrace-micrometer. List this file under rule_files in prometheus.yml.
# A JDK pool that is not watched can have the executor_* series too, but no millrace_sizing_limit_threads, which leaves it out.
groups:
  - name: millrace
    rules:
      - alert: MillracePoolStalled
        # A lane's tasks that wait while the pool has threads to spare wait for the lane's limits.
        # A watched pool has no queued age, unless it is a scheduler; its queue's length stands in.
        expr: >-
          (millrace_queued_age_seconds > 10
          or (min_over_time(executor_queued_tasks[1m]) > 0 and executor_queued_tasks offset 1m
          and executor_active_threads >= millrace_sizing_limit_threads unless millrace_queued_age_seconds))
          and increase(executor_completed_tasks_total[1m]) == 0
          unless (sum without (lane) (millrace_lane_queued_tasks) > 0
          and executor_active_threads < millrace_sizing_limit_threads)
        labels:
          severity: critical
        annotations:
          summary: 'Pool {{ $labels.name }} is stalled: tasks wait, and none has ended for a minute'
          description: Look at the stacks of its running tasks. A Millrace pool logs them when it stalls; for a watched pool, take a thread dump.

      - alert: MillraceTasksRejected
        expr: >-
          sum without (outcome) (increase(millrace_tasks_total{outcome=~"rejected|dropped"}[5m])) > 0
        labels:
          severity: critical
        annotations:
          summary: 'Pool {{ $labels.name }} refused or dropped about {{ $value | printf "%.0f" }} tasks in 5 minutes'
          description: Raise its thread count or queue capacity, or send it less.

      - alert: MillraceTasksFailing
        expr: >-
          sum without (outcome) (rate(millrace_tasks_total{outcome="failed"}[5m]))
          / sum without (outcome) (rate(millrace_tasks_total{outcome=~"succeeded|failed"}[5m]))
          > 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | humanizePercentage }} of the tasks of pool {{ $labels.name }} fail'
          description: They throw or time out. The causes are in the log, or with whoever collects them.

      - alert: MillraceTaskStuck
        expr: millrace_running_age_seconds > 30
        for: 30s
        labels:
          severity: warning
        annotations:
          summary: 'A task of pool {{ $labels.name }} has been running for {{ $value | humanizeDuration }}'
          description: Look at its stack. A run time-out would end it.

      - alert: MillraceQueueNearlyFull
        expr: >-
          executor_queued_tasks / (executor_queued_tasks + executor_queue_remaining_tasks) >= 0.8
          and millrace_sizing_limit_threads
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: 'The queue of pool {{ $labels.name }} is {{ $value | humanizePercentage }} full'
          description: Tasks arrive faster than they end. A Millrace pool's sizing advice says whether more threads would help.

      - alert: MillraceThreadsBusy
        expr: executor_active_threads >= millrace_sizing_limit_threads
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'All {{ $value }} threads of pool {{ $labels.name }} have been busy for 5 minutes'
          description: A Millrace pool's sizing advice says whether more threads would help.

      - alert: MillraceTasksWaitLong
        expr: >-
          histogram_quantile(0.99, sum without (within)
          (label_replace(rate(millrace_waited_tasks_total[5m]), "le", "$1", "within", "(.*)"))) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '1% of the tasks of pool {{ $labels.name }} wait over {{ $value | humanizeDuration }} to start'
          description: If their run time has risen too, start there. If not, the pool or one of its lanes is too small for its load.

      - alert: MillraceKindHeldBack
        expr: >-
          (millrace_kind_queued_tasks > 0 and millrace_kind_held_back > 0)
          or (millrace_lane_queued_tasks > 0 and millrace_lane_held_back > 0)
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: 'Pool {{ $labels.name }} is holding back {{ $value }} tasks of {{ or $labels.kind $labels.lane }}'
          description: They have taken most of its threads. If their run time has risen, look at what they call.

      - alert: MillraceSettingsRefused
        expr: millrace_settings_refused > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: 'Instance {{ $labels.instance }} has refused its settings'
          description: Its pools keep their last good settings, and its next start may fail. Its log names the source and the reason.

      - alert: MillraceOverrideByHand
        expr: millrace_settings_overrides > 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: 'Pool {{ $labels.name }} on {{ $labels.instance }} has had settings given by hand for an hour'
          description: A restart loses them, and other instances may differ. Put them into the source of settings, or withdraw them.

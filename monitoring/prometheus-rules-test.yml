# For "promtool test rules": each alert fires for the pool "sick", and for no other.
rule_files:
  - prometheus-rules.yml
evaluation_interval: 15s

tests:
  - name: a stall is tasks waiting while none ends
    interval: 15s
    input_series:
      - {series: 'millrace_queued_age_seconds{name="sick"}', values: 0+15x8}
      - {series: 'executor_completed_tasks_total{name="sick"}', values: 0 5 9+0x6}
      - {series: 'millrace_queued_age_seconds{name="slow"}', values: 0+15x8}
      - {series: 'executor_completed_tasks_total{name="slow"}', values: 0+1x8}
      - {series: 'millrace_queued_age_seconds{name="idle"}', values: 0+0x8}
      - {series: 'executor_completed_tasks_total{name="idle"}', values: 9+0x8}
    alert_rule_test:
      - {alertname: MillracePoolStalled, eval_time: 1m}
      - alertname: MillracePoolStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: {name: sick, severity: critical}
            exp_annotations:
              summary: 'Pool sick is stalled: tasks wait, and none has ended for a minute'
              description: Look at the stacks of its running tasks. A Millrace pool logs them when it stalls; for a watched pool, take a thread dump.

  - name: tasks in a lane are stalled only if the pool has no thread to spare
    interval: 15s
    input_series:
      - {series: 'millrace_queued_age_seconds{name="sick"}', values: 0+15x8}
      - {series: 'executor_completed_tasks_total{name="sick"}', values: 9+0x8}
      - {series: 'millrace_lane_queued_tasks{name="sick",lane="mail"}', values: 5+0x8}
      - {series: 'executor_active_threads{name="sick"}', values: 8+0x8}
      - {series: 'millrace_sizing_limit_threads{name="sick"}', values: 8+0x8}
      - {series: 'millrace_queued_age_seconds{name="throttled"}', values: 0+15x8}
      - {series: 'executor_completed_tasks_total{name="throttled"}', values: 9+0x8}
      - {series: 'millrace_lane_queued_tasks{name="throttled",lane="mail"}', values: 5+0x8}
      - {series: 'executor_active_threads{name="throttled"}', values: 1+0x8}
      - {series: 'millrace_sizing_limit_threads{name="throttled"}', values: 8+0x8}
    alert_rule_test:
      - alertname: MillracePoolStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: {name: sick, severity: critical}
            exp_annotations:
              summary: 'Pool sick is stalled: tasks wait, and none has ended for a minute'
              description: Look at the stacks of its running tasks. A Millrace pool logs them when it stalls; for a watched pool, take a thread dump.

  - name: a watched pool is stalled if its threads are taken, tasks are queued and none ends
    interval: 15s
    input_series:
      - {series: 'executor_queued_tasks{name="sick"}', values: 5+0x8}
      - {series: 'executor_completed_tasks_total{name="sick"}', values: 9+0x8}
      - {series: 'executor_active_threads{name="sick"}', values: 2+0x8}
      - {series: 'millrace_sizing_limit_threads{name="sick"}', values: 2+0x8}
      - {series: 'executor_queued_tasks{name="slow"}', values: 5+0x8}
      - {series: 'executor_completed_tasks_total{name="slow"}', values: 9+1x8}
      - {series: 'executor_active_threads{name="slow"}', values: 2+0x8}
      - {series: 'millrace_sizing_limit_threads{name="slow"}', values: 2+0x8}
      - {series: 'executor_queued_tasks{name="just-queued"}', values: 0+0x7 5}
      - {series: 'executor_completed_tasks_total{name="just-queued"}', values: 9+0x8}
      - {series: 'executor_active_threads{name="just-queued"}', values: 2+0x8}
      - {series: 'millrace_sizing_limit_threads{name="just-queued"}', values: 2+0x8}
      - {series: 'executor_queued_tasks{name="just-started"}', values: _x7 5 5}
      - {series: 'executor_completed_tasks_total{name="just-started"}', values: _x7 0 0}
      - {series: 'executor_active_threads{name="just-started"}', values: _x7 2 2}
      - {series: 'millrace_sizing_limit_threads{name="just-started"}', values: _x7 2 2}
      - {series: 'executor_queued_tasks{name="no-timer-due"}', values: 5+0x8}
      - {series: 'executor_completed_tasks_total{name="no-timer-due"}', values: 9+0x8}
      - {series: 'executor_active_threads{name="no-timer-due"}', values: 1+0x8}
      - {series: 'millrace_sizing_limit_threads{name="no-timer-due"}', values: 1+0x8}
      - {series: 'millrace_queued_age_seconds{name="no-timer-due"}', values: 0+0x8}
      - {series: 'executor_queued_tasks{name="not-watched"}', values: 5+0x8}
      - {series: 'executor_completed_tasks_total{name="not-watched"}', values: 9+0x8}
      - {series: 'executor_active_threads{name="not-watched"}', values: 2+0x8}
    alert_rule_test:
      - alertname: MillracePoolStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: {name: sick, severity: critical}
            exp_annotations:
              summary: 'Pool sick is stalled: tasks wait, and none has ended for a minute'
              description: Look at the stacks of its running tasks. A Millrace pool logs them when it stalls; for a watched pool, take a thread dump.

  - name: rejections and drops are added up, and the alert clears
    interval: 15s
    input_series:
      - {series: 'millrace_tasks_total{name="sick",outcome="rejected"}', values: 0+0x21 10+0x40}
      - {series: 'millrace_tasks_total{name="sick",outcome="dropped"}', values: 0+0x21 5+0x40}
      - {series: 'millrace_tasks_total{name="recovered",outcome="rejected"}', values: 7+0x60}
      - {series: 'millrace_tasks_total{name="busy",outcome="ran_in_caller"}', values: 0+9x60}
    alert_rule_test:
      - alertname: MillraceTasksRejected
        eval_time: 6m
        exp_alerts:
          - exp_labels: {name: sick, severity: critical}
            exp_annotations:
              summary: Pool sick refused or dropped about 15 tasks in 5 minutes
              description: Raise its thread count or queue capacity, or send it less.
      - {alertname: MillraceTasksRejected, eval_time: 12m}

  - name: failures count as a share
    interval: 15s
    input_series:
      - {series: 'millrace_tasks_total{name="sick",outcome="failed"}', values: 0+1x40}
      - {series: 'millrace_tasks_total{name="sick",outcome="succeeded"}', values: 0+3x40}
      - {series: 'millrace_tasks_total{name="large",outcome="failed"}', values: 0+10x40}
      - {series: 'millrace_tasks_total{name="large",outcome="succeeded"}', values: 0+1000x40}
      - {series: 'millrace_tasks_total{name="idle",outcome="failed"}', values: 3+0x40}
      - {series: 'millrace_tasks_total{name="idle",outcome="succeeded"}', values: 3+0x40}
    alert_rule_test:
      - {alertname: MillraceTasksFailing, eval_time: 4m}
      - alertname: MillraceTasksFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {name: sick, severity: warning}
            exp_annotations:
              summary: 25% of the tasks of pool sick fail
              description: They throw or time out. The causes are in the log, or with whoever collects them.

  - name: a task is stuck after a minute
    interval: 15s
    input_series:
      - {series: 'millrace_running_age_seconds{name="sick"}', values: 1+15x8}
      - {series: 'millrace_running_age_seconds{name="slow"}', values: 1 16 31 46 0+0x4}
    alert_rule_test:
      - {alertname: MillraceTaskStuck, eval_time: 45s}
      - alertname: MillraceTaskStuck
        eval_time: 1m
        exp_alerts:
          - exp_labels: {name: sick, severity: warning}
            exp_annotations:
              summary: A task of pool sick has been running for 1m 1s
              description: Look at its stack. A run time-out would end it.

  - name: a hand-off is never nearly full, and JDK pools are left out
    interval: 15s
    input_series:
      - {series: 'executor_queued_tasks{name="sick"}', values: 90+0x8}
      - {series: 'executor_queue_remaining_tasks{name="sick"}', values: 10+0x8}
      - {series: 'millrace_sizing_limit_threads{name="sick"}', values: 4+0x8}
      - {series: 'executor_queued_tasks{name="roomy"}', values: 90+0x8}
      - {series: 'executor_queue_remaining_tasks{name="roomy"}', values: 30+0x8}
      - {series: 'millrace_sizing_limit_threads{name="roomy"}', values: 4+0x8}
      - {series: 'executor_queued_tasks{name="hand-off"}', values: 0+0x8}
      - {series: 'executor_queue_remaining_tasks{name="hand-off"}', values: 0+0x8}
      - {series: 'millrace_sizing_limit_threads{name="hand-off"}', values: 4+0x8}
      - {series: 'executor_queued_tasks{name="jdk"}', values: 90+0x8}
      - {series: 'executor_queue_remaining_tasks{name="jdk"}', values: 10+0x8}
    alert_rule_test:
      - {alertname: MillraceQueueNearlyFull, eval_time: 45s}
      - alertname: MillraceQueueNearlyFull
        eval_time: 2m
        exp_alerts:
          - exp_labels: {name: sick, severity: warning}
            exp_annotations:
              summary: The queue of pool sick is 90% full
              description: Tasks arrive faster than they end. A Millrace pool's sizing advice says whether more threads would help.

  - name: threads are busy if they stay at the limit
    interval: 15s
    input_series:
      - {series: 'executor_active_threads{name="sick"}', values: 8+0x24}
      - {series: 'millrace_sizing_limit_threads{name="sick"}', values: 8+0x24}
      - {series: 'executor_active_threads{name="bursty"}', values: 8+0x11 2 8+0x11}
      - {series: 'millrace_sizing_limit_threads{name="bursty"}', values: 8+0x24}
    alert_rule_test:
      - alertname: MillraceThreadsBusy
        eval_time: 6m
        exp_alerts:
          - exp_labels: {name: sick, severity: warning}
            exp_annotations:
              summary: All 8 threads of pool sick have been busy for 5 minutes
              description: A Millrace pool's sizing advice says whether more threads would help.

  - name: waits are judged by their 99th percentile
    interval: 15s
    input_series:
      - {series: 'millrace_waited_tasks_total{name="sick",within="2"}', values: 0+98x48}
      - {series: 'millrace_waited_tasks_total{name="sick",within="5"}', values: 0+100x48}
      - {series: 'millrace_waited_tasks_total{name="sick",within="+Inf"}', values: 0+100x48}
      - {series: 'millrace_waited_tasks_total{name="quick",within="1"}', values: 0+995x48}
      - {series: 'millrace_waited_tasks_total{name="quick",within="5"}', values: 0+1000x48}
      - {series: 'millrace_waited_tasks_total{name="quick",within="+Inf"}', values: 0+1000x48}
    alert_rule_test:
      - alertname: MillraceTasksWaitLong
        eval_time: 12m
        exp_alerts:
          - exp_labels: {name: sick, severity: warning}
            exp_annotations:
              summary: 1% of the tasks of pool sick wait over 3.5s to start
              description: If their run time has risen too, start there. If not, the pool or one of its lanes is too small for its load.

  - name: a kind is held back if that lasts, and a long queue alone is not that
    interval: 15s
    input_series:
      - {series: 'millrace_kind_held_back{name="sick",kind="Orders.bill"}', values: 1+0x8}
      - {series: 'millrace_kind_queued_tasks{name="sick",kind="Orders.bill"}', values: 700+0x8}
      - {series: 'millrace_kind_held_back{name="sick",kind="Orders.list"}', values: 0+0x8}
      - {series: 'millrace_kind_queued_tasks{name="sick",kind="Orders.list"}', values: 900+0x8}
      - {series: 'millrace_lane_held_back{name="sick",lane="db"}', values: 1+0x8}
      - {series: 'millrace_lane_queued_tasks{name="sick",lane="db"}', values: 30+0x8}
      - {series: 'millrace_kind_held_back{name="bursty",kind="Orders.bill"}', values: 1+0x5 0 1 1}
      - {series: 'millrace_kind_queued_tasks{name="bursty",kind="Orders.bill"}', values: 5+0x8}
    alert_rule_test:
      - {alertname: MillraceKindHeldBack, eval_time: 45s}
      - alertname: MillraceKindHeldBack
        eval_time: 2m
        exp_alerts:
          - exp_labels: {name: sick, kind: Orders.bill, severity: warning}
            exp_annotations:
              summary: Pool sick is holding back 700 tasks of Orders.bill
              description: They have taken most of its threads. If their run time has risen, look at what they call.
          - exp_labels: {name: sick, lane: db, severity: warning}
            exp_annotations:
              summary: Pool sick is holding back 30 tasks of db
              description: They have taken most of its threads. If their run time has risen, look at what they call.

  - name: a refusal counts if it is not put right at once
    interval: 15s
    input_series:
      - {series: 'millrace_settings_refused{instance="sick"}', values: 1+0x12}
      - {series: 'millrace_settings_refused{instance="corrected"}', values: 1+0x4 0+0x7}
      - {series: 'millrace_settings_refused{instance="well"}', values: 0+0x12}
    alert_rule_test:
      - {alertname: MillraceSettingsRefused, eval_time: 1m}
      - alertname: MillraceSettingsRefused
        eval_time: 3m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: Instance sick has refused its settings
              description: Its pools keep their last good settings, and its next start may fail. Its log names the source and the reason.

  - name: an override counts if it is left for an hour
    interval: 1m
    input_series:
      - {series: 'millrace_settings_overrides{instance="shop-1",name="sick"}', values: 2+0x65}
      - {series: 'millrace_settings_overrides{instance="shop-1",name="withdrawn"}', values: 1+0x30 0+0x34}
      - {series: 'millrace_settings_overrides{instance="shop-2",name="sick"}', values: 0+0x65}
    alert_rule_test:
      - {alertname: MillraceOverrideByHand, eval_time: 59m}
      - alertname: MillraceOverrideByHand
        eval_time: 61m
        exp_alerts:
          - exp_labels: {instance: shop-1, name: sick, severity: info}
            exp_annotations:
              summary: Pool sick on shop-1 has had settings given by hand for an hour
              description: A restart loses them, and other instances may differ. Put them into the source of settings, or withdraw them.

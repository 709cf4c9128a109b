# Every key of release 0.1.0. Never edit this file: every later release must read it the same.
millrace:
  version: 1
  defaults:
    keep-alive: 30s
  pools:
    orders:
      core-threads: 8
      max-threads: 32
      core-timeout: yes
      keep-alive: 2m
      queue-capacity: 010
      growth: queue-first
      when-full: block
      block-timeout: 250ms
      queue-timeout: PT5S
      run-timeout: 1h
      daemon: on
      by-priority: true
      alarms:
        queue-full:
          enabled: false
          threshold: 90%
          duration: 11s
          quiet-period: 1h
        threads-busy:
          enabled: no
          threshold: 75%
          duration: 12s
          quiet-period: 1d
        rejections:
          enabled: off
          threshold: 5
          duration: 13s
          quiet-period: PT30S
        failures:
          enabled: false
          threshold: 25
          duration: 14s
          quiet-period: 500ms
        stuck-task:
          enabled: no
          threshold: 2m
          duration: 15s
          quiet-period: 10m
        stalled:
          enabled: off
          threshold: 20s
          duration: 16s
          quiet-period: 0s
        settings-changed:
          enabled: false
          threshold: 3
          duration: 17s
          quiet-period: 2h
    thumbnails:
      max-threads: 64
      when-full: CALLER_RUNS
      run-timeout: none
    search:
      coreThreads: 2
      MAX_THREADS: 4
      auto-size: true
      when-full: discard-oldest
    mail.outgoing:
      threads: 2
      queue-capacity: 0
      when-full: discard
    plain:
server:
  port: 8080

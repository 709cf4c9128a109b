# Format 1. Never edit this file: every later release must still read it.
millrace:
  version: 1
  defaults:
    keep-alive: 30s
  pools:
    orders:
      core-threads: 8
      maxThreads: 32
      auto-size: true
      core-timeout: true
      queue-capacity: 500
      growth: queue-first
      when-full: BLOCK
      block-timeout: 250ms
      queue-timeout: PT5S
      run-timeout: none
      daemon: true
      by-priority: true
      alarms:
        queue-full: {enabled: true, threshold: 90%, duration: 30s, quiet-period: 1h}
        threads-busy: {threshold: 0.75}
        rejections: {threshold: 5}
        failures: {enabled: false}
        stuck-task: {threshold: 2m}
        stalled: {threshold: 20s}
        settings-changed: {quiet-period: 0s}
    mail.outgoing:
      threads: 2
    plain:

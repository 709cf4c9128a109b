# Check a file like this one with: ./demo settings examples/settings.yaml
# docs/configuration.md has every key.
millrace:
  # For every pool under "pools", unless it says otherwise.
  defaults:
    keep-alive: 30s
    queue-capacity: 1000

  pools:
    # Fixed bounds. When it is full, a submitter waits for two seconds and is then refused.
    orders:
      core-threads: 8
      max-threads: 32
      when-full: block
      block-timeout: 2s
      run-timeout: 1m
      alarms:
        queue-full:
          threshold: 90%
          duration: 30s

    # Finds its own size, up to 64 threads.
    thumbnails:
      auto-size: true
      max-threads: 64
      queue-capacity: 200
      when-full: caller-runs
      max-queue-delay: 500ms

  # By pool, and then by lane.
  lanes:
    orders:
      # A slow partner can take no more than ten of the pool's threads.
      partner:
        max-concurrency: 10
        max-rate: 500
        queue-capacity: 200

server:
  address: 127.0.0.1
  port: 0

millrace:
  pools:
    orders:
      max-threads: 64
      queue-capacity: 500
      run-timeout: 5s
    mail:
      threads: 2
      when-full: caller-runs
  console:
    enabled: true

management.endpoints.web.exposure.include: health, metrics, millrace

spring.main.banner-mode: off
logging.level.root: warn

# How long it runs before it ends by itself.
service.lifetime: 5m

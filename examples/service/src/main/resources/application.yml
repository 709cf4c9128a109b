server:
  address: 127.0.0.1
  port: 0

millrace:
  adopt: all
  pools:
    orderExecutor:
      max-threads: 64
      growth: threads-first
      run-timeout: 5s
  tomcat:
    isolate-routes: true
  console:
    enabled: true

management.endpoints.web.exposure.include: health, metrics, millrace

spring.main.banner-mode: off
logging:
  level:
    root: warn
    dev.millrace: info
  exception-conversion-word: "%ex{1}"

# How long it runs before it ends by itself.
service.lifetime: 5m
service.first-stock-check: 30s

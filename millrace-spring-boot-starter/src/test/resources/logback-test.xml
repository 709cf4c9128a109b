<!-- Tests read the log through an appender of their own. -->
<configuration>
  <root level="INFO"/>
</configuration>

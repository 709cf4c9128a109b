<?xml version="1.0" encoding="UTF-8"?>
<Server port="-1">
  <Listener className="org.apache.catalina.core.ThreadLocalLeakPreventionListener"/>
  <Service name="Catalina">
    <Executor name="web" className="dev.millrace.tomcat.MillraceTomcatExecutor"
              namePrefix="web-" maxThreads="1" minSpareThreads="0" maxIdleTime="45000"
              maxQueueSize="0" daemon="false" threadPriority="4" threadRenewalDelay="500"
              autoSize="true"/>
    <Connector executor="web" address="127.0.0.1" port="0"/>
    <Engine name="Catalina" defaultHost="localhost">
      <Valve className="dev.millrace.tomcat.OverloadValve" retryAfter="7"/>
      <Host name="localhost" autoDeploy="false"/>
    </Engine>
  </Service>
</Server>

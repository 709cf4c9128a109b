<?xml version="1.0" encoding="UTF-8"?>
<!-- What Tomcat shows of these classes in JMX. Without this it would show every public method. -->
<mbeans-descriptors>
  <mbean name="MillraceTomcatExecutor" description="An executor on a Millrace pool" domain="Catalina" group="Executor"
         type="dev.millrace.tomcat.MillraceTomcatExecutor">
    <attribute name="maxThreads" type="int" description="The most threads there may be"/>
    <attribute name="minSpareThreads" type="int" description="The threads that stay when idle"/>
    <attribute name="maxIdleTime" type="int" description="Milliseconds that any other thread idles"/>
    <attribute name="maxQueueSize" type="int" description="The most tasks that may wait"/>
    <attribute name="threadRenewalDelay" type="long" description="If negative, threads outlive an undeploy"/>
    <attribute name="autoSize" type="boolean" is="true" description="Whether it sizes itself, from the next start"/>
    <attribute name="daemon" type="boolean" is="true" description="Whether threads are daemons, from the next start"/>
    <attribute name="namePrefix" type="java.lang.String" description="How thread names begin, from the next start"/>
    <attribute name="threadPriority" type="int" description="The priority of threads, from the next start"/>
    <attribute name="name" type="java.lang.String" writeable="false" description="Its name, and that of its pool"/>
    <attribute name="stateName" type="java.lang.String" writeable="false" description="Its lifecycle state"/>
    <attribute name="activeCount" type="int" writeable="false" description="The threads that are running a task"/>
    <attribute name="poolSize" type="int" writeable="false" description="The threads alive"/>
    <attribute name="corePoolSize" type="int" writeable="false" description="The core size of the pool"/>
    <attribute name="largestPoolSize" type="int" writeable="false" description="The most threads that were alive at once"/>
    <attribute name="queueSize" type="int" writeable="false" description="The tasks that are waiting"/>
    <attribute name="completedTaskCount" type="long" writeable="false" description="The tasks that have ended since the start"/>
  </mbean>

  <mbean name="OverloadValve" description="Answers 503 when the executor is full" domain="Catalina" group="Valve"
         type="dev.millrace.tomcat.OverloadValve">
    <attribute name="retryAfter" type="int" description="Seconds in the Retry-After header; below 0, none"/>
    <attribute name="refusedCount" type="long" writeable="false" description="The requests answered with 503"/>
    <attribute name="stateName" type="java.lang.String" writeable="false" description="Its lifecycle state"/>
  </mbean>
</mbeans-descriptors>

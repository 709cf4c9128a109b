package dev.millrace.queue;

import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.google.common.collect.testing.QueueTestSuiteBuilder;
import com.google.common.collect.testing.TestStringQueueGenerator;
import com.google.common.collect.testing.features.CollectionFeature;
import com.google.common.collect.testing.features.CollectionSize;
import java.util.Collections;
import java.util.Queue;
import junit.framework.Test;
import junit.framework.TestCase;
import junit.framework.TestSuite;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.ExtendWith;

/** Guava's suite for {@code Collection} and {@code Queue}. */
@ExtendWith(ValidatedQueues.class)
class CollectionContractTest {
  @TestFactory
  DynamicNode freshQueue() {
    return suiteAfterTraffic(0);
  }

  @TestFactory
  DynamicNode queueWhoseElementsStraddleTwoSegments() {
    return suiteAfterTraffic(QueueKind.SEGMENT - 1);
  }

  private static DynamicNode suiteAfterTraffic(int passedThrough) {
    TestStringQueueGenerator generator =
        new TestStringQueueGenerator() {
          @Override
          protected Queue<String> create(String[] elements) {
            Queue<String> queue = ValidatedQueues.create(100);
            for (int i = 0; i < passedThrough; i++) {
              queue.add("gone");
              queue.remove();
            }
            Collections.addAll(queue, elements);
            return queue;
          }
        };
    return adapt(
        QueueTestSuiteBuilder.using(generator)
            .named("WorkQueue after " + passedThrough + " elements")
            .withFeatures(
                CollectionFeature.GENERAL_PURPOSE,
                CollectionFeature.KNOWN_ORDER,
                CollectionFeature.ALLOWS_NULL_QUERIES,
                CollectionSize.ANY)
            .createTestSuite());
  }

  private static DynamicNode adapt(Test test) {
    if (test instanceof TestSuite suite) {
      return dynamicContainer(
          suite.getName(),
          Collections.list(suite.tests()).stream().map(CollectionContractTest::adapt));
    }
    TestCase single = (TestCase) test;
    return dynamicTest(single.getName(), single::runBare);
  }
}

package dev.millrace.engine.nested;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.Parts;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ParentTest {
  private final Parent parent = new Parent(null, Parts.workerOn(() -> {}));

  private Child queueChild() {
    QueuedTask entry = new QueuedTask(() -> {}, null);
    Child child = new Child(parent, entry);
    entry.listener = child;
    entry.storedAt(this, 0);
    child.accepted();
    return child;
  }

  @Test
  void childrenAreOfferedOldestFirstUntilTheyLeaveTheQueue() {
    List<Child> children = Stream.generate(this::queueChild).limit(200).toList();

    for (Child child : children) {
      assertThat(parent.firstDue(Wait.ANY_CHILD)).isSameAs(child);
      child.leftQueue();
    }

    assertThat(parent.firstDue(Wait.ANY_CHILD)).isNull();
    Child later = queueChild();
    assertThat(parent.firstDue(Wait.ANY_CHILD)).isSameAs(later);
  }

  @Test
  void listStaysShortWhileOneChildStaysQueued() {
    Child stays = queueChild();

    for (int i = 0; i < 10_000; i++) {
      queueChild().leftQueue();
    }

    assertThat(Stream.iterate(stays, child -> child != null, child -> child.next))
        .hasSizeLessThan(100);
    assertThat(parent.firstDue(Wait.ANY_CHILD)).isSameAs(stays);
  }

  @Test
  void childIsDeeperOnlyWhileItsParentRuns() {
    QueuedTask entry = queueChild().entry;
    assertThat(Parent.depthOf(Parts.workerOn(entry))).isOne();

    parent.taskEnded();

    assertThat(Parent.depthOf(Parts.workerOn(entry))).isZero();
  }
}

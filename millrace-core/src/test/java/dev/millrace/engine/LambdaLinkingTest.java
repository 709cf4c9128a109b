package dev.millrace.engine;

import static java.lang.invoke.MethodType.fromMethodDescriptorString;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.policy.Overload;
import dev.millrace.testing.ClassFiles;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.FullStack;
import java.lang.invoke.LambdaConversionException;
import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnJre;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * A lambda may fail to link on a short stack, but must then link when it is reached again. The JVM
 * remembers a {@link LinkageError}, and no other. Java 17 does not turn an overflow into one.
 */
@DisabledOnJre(JRE.JAVA_17)
class LambdaLinkingTest {
  @Test
  void submitterThatFirstBlocksOnAShortStackBreaksNoLaterOne() throws Exception {
    assertThat(ForkedJvm.run(FirstBlock.class, List.of("-Xint")).outputOfSuccess())
        .contains("there was no room within");
  }

  /** Frames differ in size between the interpreter and compiled code. */
  @ParameterizedTest
  @ValueSource(strings = {"-Xint", "-XX:TieredStopAtLevel=1"})
  void noLambdaInCoreFailsForGoodAtAnyDepth(String flag) throws Exception {
    assertThat(ForkedJvm.run(EveryShape.class, List.of(flag)).outputOfSuccess())
        .as("Give LambdaShapes a constructor that takes what these capture")
        .doesNotContain("fails for good")
        .contains("links: ");
  }

  /** Makes a call at each depth in turn, and returns how it ends once it no longer overflows. */
  private static Throwable sweep(Runnable call) {
    int spare = 0;
    Throwable thrown;
    do {
      thrown = FullStack.run(spare++, call);
    } while (FullStack.isOverflow(thrown) && !(thrown instanceof LinkageError));
    return spare == 1 ? new AssertionError("It never overflowed") : thrown;
  }

  private static void onSmallStack(Runnable action) throws InterruptedException {
    Thread thread = new Thread(null, action, "caller", FullStack.SMALL_STACK_BYTES);
    thread.start();
    thread.join();
    Runtime.getRuntime().halt(0);
  }

  static final class FirstBlock {
    public static void main(String[] arguments) throws Exception {
      MillraceExecutor pool =
          MillraceExecutor.builder("full")
              .threads(1)
              .queueCapacity(0)
              .whenFull(Overload.block(Duration.ofMillis(200)))
              .build();
      pool.submit(() -> new CountDownLatch(1).await(1, HOURS));
      Runnable nothing = () -> {};
      Runnable call = () -> pool.execute(nothing);
      // Loading classes, and making a handle of a lambda's body, would prove that there is stack.
      // So both are done first, as other code will have done in a JVM that has run for a while.
      Thread.currentThread().interrupt();
      try {
        call.run();
      } catch (RejectedExecutionException expected) {
        Thread.interrupted();
      }
      List<Site> unusedBodies = Site.inCore();
      onSmallStack(
          () -> {
            sweep(call);
            System.out.println(FullStack.run(Integer.MAX_VALUE, call));
          });
    }
  }

  static final class EveryShape {
    public static void main(String[] arguments) throws Exception {
      var unused = Pools.fixed("first", 1);
      List<Site> sites = Site.inCore();
      Set<MethodType> shapes = new HashSet<>();
      onSmallStack(
          () -> {
            for (Site site : sites) {
              if (shapes.add(site.captures().erase())) {
                System.out.println(
                    (sweep(site) == null ? "links: " : "fails for good: ") + site.description());
              }
            }
          });
    }
  }

  /** A lambda or method reference. To run it is to do what the JVM does on first reaching it. */
  record Site(
      String description,
      Lookup caller,
      String name,
      MethodType captures,
      MethodType erased,
      MethodHandle body,
      MethodType actual)
      implements Runnable {
    private static final ClassLoader LOADER = Engine.class.getClassLoader();

    static List<Site> inCore() throws Exception {
      List<Site> sites = new ArrayList<>();
      for (ClassNode owner : ClassFiles.beside(Engine.class).values()) {
        for (MethodNode method : owner.methods) {
          for (AbstractInsnNode step : method.instructions) {
            if (step instanceof InvokeDynamicInsnNode call
                && call.bsm.getOwner().endsWith("/LambdaMetafactory")) {
              sites.add(of(owner, method, call));
            }
          }
        }
      }
      return sites;
    }

    private static Site of(ClassNode owner, MethodNode method, InvokeDynamicInsnNode call)
        throws ReflectiveOperationException {
      Lookup caller = MethodHandles.privateLookupIn(load(owner.name), MethodHandles.lookup());
      MethodType captures = fromMethodDescriptorString(call.desc, LOADER);
      return new Site(
          String.join(" ", owner.sourceFile, method.name, captures.toString()),
          caller,
          call.name,
          captures,
          fromMethodDescriptorString(call.bsmArgs[0].toString(), LOADER),
          find(caller, (Handle) call.bsmArgs[1]),
          fromMethodDescriptorString(call.bsmArgs[2].toString(), LOADER));
    }

    private static MethodHandle find(Lookup caller, Handle body)
        throws ReflectiveOperationException {
      Class<?> owner = load(body.getOwner());
      MethodType type = fromMethodDescriptorString(body.getDesc(), LOADER);
      return switch (body.getTag()) {
        case Opcodes.H_INVOKESTATIC -> caller.findStatic(owner, body.getName(), type);
        case Opcodes.H_NEWINVOKESPECIAL -> caller.findConstructor(owner, type);
        default -> caller.findVirtual(owner, body.getName(), type);
      };
    }

    private static Class<?> load(String name) throws ClassNotFoundException {
      return Class.forName(Type.getObjectType(name).getClassName(), false, LOADER);
    }

    @Override
    public void run() {
      try {
        LambdaMetafactory.metafactory(caller, name, captures, erased, body, actual);
      } catch (LambdaConversionException e) {
        throw new BootstrapMethodError(e);
      }
    }
  }
}

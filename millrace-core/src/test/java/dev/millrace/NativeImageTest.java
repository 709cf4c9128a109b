package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.queue.WorkQueue;
import dev.millrace.stats.PoolMXBean;
import dev.millrace.testing.ClassFiles;
import dev.millrace.testing.ForkedJvm;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Compares the reachability metadata in the jar with the reflection in the class files. A need is
 * written as {@code CLASS}, {@code CLASS field NAME}, {@code CLASS method NAME} or {@code CLASS
 * FLAG}.
 */
class NativeImageTest {
  private static final String METADATA =
      "/META-INF/native-image/dev.millrace/millrace-core/reflect-config.json";

  private static final Pattern REFLECTION =
      Pattern.compile(
          "java/lang/Class\\.(forName|newInstance|getRecordComponents|getPermittedSubclasses"
              + "|get(Declared)?(Method|Field|Constructor|Classe)s?)"
              + "|java/lang/invoke/MethodHandles\\$Lookup\\.(find.*|bind)"
              + "|java/lang/(reflect/Proxy|invoke/MethodHandleProxies)\\..*"
              + "|java/util/(ServiceLoader|ResourceBundle)\\..*|java/io/Object.*putStream\\..*"
              + "|javax/management/StandardMBean\\.<init>|.*\\.get(System)?Resource.*");

  /** The methods whose needs cannot be read from their code, and what each of them needs. */
  private static final Map<String, List<String>> BY_HAND =
      Map.ofEntries(
          // Their callers' needs are read from the code.
          Map.entry("Fields.handle", List.of()),
          Map.entry("Preload.initialize", List.of()),
          Map.entry("PoolBean.register", List.of()),
          // What they look for is optional, or exists only on a JVM.
          Map.entry("Preload.initializeIfPresent", List.of()),
          Map.entry("AgentContext.bootClass", List.of()),
          Map.entry("ForeignStages.hook", List.of()),
          Map.entry("JdkPools.findClear", List.of()),
          Map.entry("JdkPools.findIsTraced", List.of()),
          Map.entry("JdkPools.findInDatadogsContext", List.of()),
          // They are for a class loader that can be unloaded.
          Map.entry("WeakBean.weakProxy", List.of()),
          Map.entry("WeakBean.implement", List.of()),
          Map.entry("WeakBean.method", List.of()),
          // They look at the user's classes, and do without.
          Map.entry("CallSites.isWrapper", List.of()),
          Map.entry("PoolHooks.declares", List.of()),
          Map.entry("JdkPool.overrides", List.of()),
          Map.entry(
              "LambdaShapes.prepare",
              List.of("dev.millrace.internal.support.LambdaShapes allDeclaredConstructors")),
          Map.entry("Jul.staysOpenAtExit", List.of("java.util.logging.LogManager method reset")),
          Map.entry("Spinner.findVirtualThread", List.of("java.lang.VirtualThread")),
          Map.entry(
              "VirtualThreadFactory.jdkFactory",
              List.of(
                  "java.lang.Thread method ofVirtual",
                  "java.lang.Thread$Builder method name",
                  "java.lang.Thread$Builder method inheritInheritableThreadLocals",
                  "java.lang.Thread$Builder method factory")));

  private final Set<String> needs = new TreeSet<>();
  private final Map<String, String> otherUses = new TreeMap<>();

  @Test
  void metadataNamesWhatCoreReflectsOnAndNothingElse() throws Exception {
    for (ClassNode owner : ClassFiles.beside(Pools.class).values()) {
      for (MethodNode method : owner.methods) {
        read(owner, method);
      }
    }
    assertThat(otherUses)
        .as("Say in BY_HAND what each of these methods needs in a native image")
        .containsOnlyKeys(BY_HAND.keySet());
    BY_HAND.values().forEach(needs::addAll);
    addOpenType(PoolMXBean.class);
    for (String need : List.copyOf(needs)) {
      needs.add(need.split(" ", 2)[0]);
    }

    assertThat(registered()).as(METADATA).containsExactlyInAnyOrderElementsOf(needs);
  }

  private void read(ClassNode owner, MethodNode method) throws ClassNotFoundException {
    // The class literals since the last call, and the last string.
    List<String> classes = new ArrayList<>();
    String text = null;
    for (AbstractInsnNode step : method.instructions) {
      if (step instanceof LdcInsnNode constant) {
        if (constant.cst instanceof Type type) {
          classes.add(type.getClassName());
        } else if (constant.cst instanceof String string) {
          text = string;
        }
      } else if (step instanceof MethodInsnNode call) {
        String called = call.owner + "." + call.name;
        if (called.endsWith("/Fields.handle") || called.endsWith("FieldUpdater.newUpdater")) {
          assertThat(owner.fields).as(owner.name).map(field -> field.name).contains(text);
          needs.add(Type.getObjectType(owner.name).getClassName() + " field " + text);
        } else if (called.matches(".*/Preload\\.(initialize|beforeFirstUse)")) {
          needs.addAll(classes);
        } else if (called.equals("java/lang/Class.getNestMembers")) {
          needs.add(classes.get(0) + " allNestMembers");
          for (Class<?> member : Class.forName(classes.get(0)).getNestMembers()) {
            needs.add(member.getName());
          }
        } else if (REFLECTION.matcher(called).matches()) {
          otherUses.put(owner.name.replaceAll(".*[/$]", "") + "." + method.name, called);
        }
        classes.clear();
      }
    }
  }

  /** JMX reads the methods of a bean, and the components of each record that they return. */
  private void addOpenType(java.lang.reflect.Type type) {
    if (type instanceof ParameterizedType generic) {
      List.of(generic.getActualTypeArguments()).forEach(this::addOpenType);
    } else if (type instanceof Class<?> ours
        && ours.getName().startsWith("dev.millrace.")
        && needs.add(ours.getName() + " allPublicMethods")) {
      if (ours.isRecord()) {
        needs.add(ours.getName() + " allRecordComponents");
        needs.add(ours.getName() + " allPublicConstructors");
        for (RecordComponent component : ours.getRecordComponents()) {
          addOpenType(component.getGenericType());
        }
      } else if (ours.isInterface()) {
        for (Method method : ours.getMethods()) {
          addOpenType(method.getGenericReturnType());
        }
      }
    }
  }

  private static List<String> registered() throws Exception {
    List<String> found = new ArrayList<>();
    try (InputStream file = Pools.class.getResourceAsStream(METADATA)) {
      for (JsonNode entry : new ObjectMapper().readTree(file)) {
        String name = entry.get("name").asText();
        found.add(name);
        entry.path("fields").forEach(it -> found.add(name + " field " + it.get("name").asText()));
        entry.path("methods").forEach(it -> found.add(name + " method " + it.get("name").asText()));
        for (Map.Entry<String, JsonNode> flag : entry.properties()) {
          if (flag.getValue().booleanValue()) {
            found.add(name + " " + flag.getKey());
          }
        }
      }
    }
    return found;
  }

  /** A hook may release what {@code execute} took, so one that cannot be seen is assumed. */
  @ParameterizedTest
  @CsvSource({"-Dorg.graalvm.nativeimage.imagecode=runtime, 1", "-Dunrelated=true, 0"})
  void cancelledTaskStaysQueuedForHooksThatMayBeHidden(String flag, int queued) throws Exception {
    assertThat(ForkedJvm.run(Subclassed.class, List.of(flag)).outputOfSuccess())
        .contains("queued: " + queued);
  }

  static final class Subclassed {
    public static void main(String[] arguments) {
      var pool = new MillraceExecutor(1, 1, 0, TimeUnit.SECONDS, new WorkQueue<>(1)) {};
      pool.submit(() -> new CountDownLatch(1).await(1, TimeUnit.HOURS));
      pool.submit(() -> 1).cancel(false);
      System.out.println("queued: " + pool.getQueue().size());
      Runtime.getRuntime().halt(0);
    }
  }
}

package dev.millrace.stress.search;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Decides from class files, without loading them, which fields and calls touch shared state. */
final class SharedAccess {
  /** The collection interfaces are here because a concurrent collection is often held as one. */
  private static final Pattern SHARED_CALL =
      Pattern.compile(
          "java/util/concurrent/(?!TimeUnit|ThreadLocalRandom|\\w+Exception).*"
              + "|java/util/(Queue|Deque|Map|Set)\\..*"
              + "|java/lang/invoke/VarHandle\\..*"
              + "|java/lang/Thread\\.(?!currentThread).*"
              + "|java/lang/Object\\.(wait|notify|notifyAll)");

  private static final Map<String, Members> CLASSES = new ConcurrentHashMap<>();

  private SharedAccess() {}

  static boolean isSharedField(String owner, String name) {
    return (accessOf(declarer(owner, name), name) & Opcodes.ACC_VOLATILE) != 0;
  }

  static boolean isSharedCall(String owner, String name, String descriptor) {
    if (name.equals("<init>")) {
      return false;
    }
    String declarer = declarer(owner, name + descriptor);
    return (accessOf(declarer, name + descriptor) & Opcodes.ACC_SYNCHRONIZED) != 0
        || SHARED_CALL.matcher(declarer + "." + name).matches();
  }

  static boolean startsThread(String owner, String name, String descriptor) {
    return (name + descriptor).equals("start()V")
        && declarer(owner, "start()V").equals("java/lang/Thread");
  }

  /** Returns the class of ours that declares a member, or else the first foreign superclass. */
  private static String declarer(String owner, String member) {
    String type = owner;
    while (isOurs(type) && !members(type).access.containsKey(member)) {
      type = members(type).superclass;
    }
    return type;
  }

  private static int accessOf(String declarer, String member) {
    return isOurs(declarer) ? members(declarer).access.get(member) : 0;
  }

  private static boolean isOurs(String type) {
    return type.startsWith("dev/millrace/");
  }

  private static Members members(String type) {
    return CLASSES.computeIfAbsent(type, Members::new);
  }

  private static final class Members extends ClassVisitor {
    final Map<String, Integer> access = new HashMap<>();
    final String superclass;

    Members(String type) {
      super(Opcodes.ASM9);
      ClassReader reader = new ClassReader(InstrumentingLoader.classFile(type));
      superclass = reader.getSuperName();
      reader.accept(this, ClassReader.SKIP_CODE);
    }

    @Override
    public FieldVisitor visitField(
        int flags, String name, String descriptor, String signature, Object value) {
      access.put(name, flags);
      return null;
    }

    @Override
    public MethodVisitor visitMethod(
        int flags, String name, String descriptor, String signature, String[] exceptions) {
      access.put(name + descriptor, flags);
      return null;
    }
  }
}

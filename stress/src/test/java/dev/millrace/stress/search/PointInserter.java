package dev.millrace.stress.search;

import dev.millrace.stress.search.round.Hooks;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Inserts a call of {@link Hooks} before each instruction that touches shared state. */
final class PointInserter extends MethodVisitor {
  private static final String HOOKS = Type.getInternalName(Hooks.class);

  private final String className;
  private int line;

  private PointInserter(MethodVisitor next, String className) {
    super(Opcodes.ASM9, next);
    this.className = className;
  }

  static byte[] instrument(byte[] classFile) {
    ClassReader reader = new ClassReader(classFile);
    // The inserted code has no branch, so the stack map frames stay valid.
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    String className = simpleName(reader.getClassName());
    reader.accept(
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(
              int flags, String name, String descriptor, String signature, String[] exceptions) {
            MethodVisitor next = super.visitMethod(flags, name, descriptor, signature, exceptions);
            return name.equals("<clinit>") ? next : new PointInserter(next, className);
          }
        },
        0);
    return writer.toByteArray();
  }

  @Override
  public void visitLineNumber(int line, Label start) {
    this.line = line;
    super.visitLineNumber(line, start);
  }

  @Override
  public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
    if (SharedAccess.isSharedField(owner, name)) {
      boolean reads = opcode == Opcodes.GETFIELD || opcode == Opcodes.GETSTATIC;
      insertPoint((reads ? "read " : "write ") + name);
    }
    super.visitFieldInsn(opcode, owner, name, descriptor);
  }

  @Override
  public void visitMethodInsn(
      int opcode, String owner, String name, String descriptor, boolean isInterface) {
    if (SharedAccess.isSharedCall(owner, name, descriptor)) {
      insertPoint(simpleName(owner) + "." + name);
    }
    if (SharedAccess.startsThread(owner, name, descriptor)) {
      super.visitInsn(Opcodes.DUP);
      super.visitMethodInsn(
          Opcodes.INVOKESTATIC, HOOKS, "starting", "(Ljava/lang/Thread;)V", false);
    }
    super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
  }

  @Override
  public void visitInsn(int opcode) {
    if (opcode == Opcodes.MONITORENTER) {
      insertPoint("synchronized");
    }
    super.visitInsn(opcode);
  }

  private void insertPoint(String operation) {
    super.visitLdcInsn(className + ":" + line + " (" + operation + ")");
    super.visitMethodInsn(Opcodes.INVOKESTATIC, HOOKS, "reached", "(Ljava/lang/String;)V", false);
  }

  private static String simpleName(String internalName) {
    return internalName.substring(internalName.lastIndexOf('/') + 1);
  }
}

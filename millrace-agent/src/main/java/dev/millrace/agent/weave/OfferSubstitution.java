package dev.millrace.agent.weave;

import dev.millrace.agent.hooks.MillracePoolHooks;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import net.bytebuddy.asm.AsmVisitorWrapper;
import net.bytebuddy.description.method.MethodDescription;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.implementation.Implementation;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import net.bytebuddy.pool.TypePool;
import net.bytebuddy.utility.OpenedClassReader;

/**
 * Turns {@code queue.offer(task)} into {@code MillracePoolHooks.offer(queue, task, this)}. Byte
 * Buddy's {@code MemberSubstitution} would do it too, but adds to every start-up.
 */
final class OfferSubstitution implements AsmVisitorWrapper.ForDeclaredMethods.MethodVisitorWrapper {
  @Override
  public MethodVisitor wrap(
      TypeDescription type,
      MethodDescription method,
      MethodVisitor next,
      Implementation.Context context,
      TypePool types,
      int writerFlags,
      int readerFlags) {
    return new MethodVisitor(OpenedClassReader.ASM_API, next) {
      @Override
      public void visitMethodInsn(
          int opcode, String owner, String name, String descriptor, boolean isInterface) {
        if (!owner.equals(Type.getInternalName(BlockingQueue.class)) || !name.equals("offer")) {
          super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
          return;
        }
        super.visitVarInsn(Opcodes.ALOAD, 0);
        super.visitMethodInsn(
            Opcodes.INVOKESTATIC,
            Type.getInternalName(MillracePoolHooks.class),
            "offer",
            Type.getMethodDescriptor(
                Type.BOOLEAN_TYPE,
                Type.getType(BlockingQueue.class),
                Type.getType(Object.class),
                Type.getType(ThreadPoolExecutor.class)),
            false);
      }

      @Override
      public void visitMaxs(int stack, int locals) {
        super.visitMaxs(stack + 1, locals);
      }
    };
  }
}

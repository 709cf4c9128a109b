package dev.millrace.spring;

import static org.springframework.beans.factory.support.AbstractBeanDefinition.INFER_METHOD;

import dev.millrace.ManagedPool;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.generate.GenerationContext;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.aot.BeanRegistrationCode;
import org.springframework.beans.factory.aot.BeanRegistrationCodeFragments;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.util.ClassUtils;

/**
 * Leaves the destroy method of a pool bean to be inferred at run time. Generated code would name
 * {@code close()}, which {@code DestroyMethods} would then take for the application's choice.
 */
final class PoolBeanAotProcessor implements BeanRegistrationAotProcessor {
  @Override
  public @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
    if (bean.isInnerBean() || !ManagedPool.class.isAssignableFrom(bean.getBeanClass())) {
      return null;
    }
    String named =
        bean.getBeanFactory().getBeanDefinition(bean.getBeanName()).getDestroyMethodName();
    return named == null || named.equals(INFER_METHOD) ? new StillInferred(bean) : null;
  }

  private record StillInferred(RegisteredBean bean) implements BeanRegistrationAotContribution {
    /** This runs after every processor, and so after the one that infers the method. */
    @Override
    public BeanRegistrationCodeFragments customizeBeanRegistrationCodeFragments(
        GenerationContext context, BeanRegistrationCodeFragments fragments) {
      RootBeanDefinition definition = bean.getMergedBeanDefinition();
      if (Arrays.equals(definition.getDestroyMethodNames(), new String[] {"close"})) {
        definition.setDestroyMethodName(INFER_METHOD);
      }
      return fragments;
    }

    @Override
    public void applyTo(GenerationContext context, BeanRegistrationCode code) {
      for (String name : new String[] {"close", "shutdown"}) {
        context
            .getRuntimeHints()
            .reflection()
            .registerMethod(ClassUtils.getMethod(bean.getBeanClass(), name), ExecutableMode.INVOKE);
      }
    }
  }
}

package dev.millrace.monitor.internal.support;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import dev.millrace.stats.SizingAdvice;
import java.io.IOException;
import java.time.Instant;

/**
 * The module's one mapper. It writes a record under the names of its components, without those that
 * are null.
 */
public final class Json {
  public static final String MEDIA_TYPE = "application/json; charset=utf-8";

  public static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .defaultPropertyInclusion(JsonInclude.Value.construct(Include.NON_NULL, Include.ALWAYS))
          .addModule(
              new SimpleModule()
                  .addSerializer(Instant.class, ToStringSerializer.instance)
                  .addSerializer(Enum.class, new KebabCaseEnums()))
          // The console shows only the explanation, which has the same figures in words.
          .withConfigOverride(SizingAdvice.Evidence.class, type -> type.setIsIgnoredType(true))
          .build();

  private Json() {}

  public static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  private static final class KebabCaseEnums extends JsonSerializer<Object> {
    @Override
    public void serialize(Object constant, JsonGenerator out, SerializerProvider unused)
        throws IOException {
      out.writeString(Text.key((Enum<?>) constant));
    }
  }
}

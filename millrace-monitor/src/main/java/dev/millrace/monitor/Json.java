package dev.millrace.monitor;

import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;

/** The module's one mapper. */
final class Json {
  static final String MEDIA_TYPE = "application/json; charset=utf-8";

  static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private Json() {}

  static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  /** Returns a notice as plain webhooks and the console get it. */
  static ObjectNode of(AlarmNotice notice) {
    return object()
        .put("time", notice.time().toString())
        .put("instance", notice.instance())
        .put("pool", notice.pool())
        .put("poolId", notice.poolId())
        .put("kind", notice.kind().key())
        .put("state", Text.key(notice.state()))
        .put("message", notice.message());
  }
}

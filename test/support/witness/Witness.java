import com.fasterxml.jackson.databind.*;
import java.io.*;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** Kafka's own clients, driven by lines of JSON. Each request names a public method of Admins or Records. */
public class Witness {
  static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] args) throws Exception {
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var answers = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line; (line = requests.readLine()) != null; ) {
      JsonNode request = JSON.readTree(line);
      new Thread(() -> answers.println(answer(request))).start();
    }
    Runtime.getRuntime().halt(0);
  }

  static JsonNode answer(JsonNode request) {
    var answer = JSON.createObjectNode().put("id", request.get("id").asInt());
    try {
      var properties = new HashMap<String, Object>(strings(request.get("properties")));
      String[] call = request.get("call").asText().split("\\.");
      Object target = call[0].equals("admin") ? new Admins(properties) : new Records(properties);
      Object result = target.getClass().getMethod(call[1], JsonNode.class).invoke(target, request.get("args"));
      return answer.set("result", JSON.valueToTree(result));
    } catch (Throwable failure) {
      Throwable cause = failure;
      while (cause.getCause() != null && isWrapper(cause)) cause = cause.getCause();
      return answer.put("error", cause.getClass().getSimpleName() + ": " + cause.getMessage());
    }
  }

  static boolean isWrapper(Throwable failure) {
    return failure instanceof InvocationTargetException || failure instanceof java.util.concurrent.ExecutionException;
  }

  /** Keeps nulls, which stand for a value to remove. */
  static Map<String, String> strings(JsonNode object) {
    var map = new LinkedHashMap<String, String>();
    object.fieldNames().forEachRemaining(name -> map.put(name, object.get(name).asText(null)));
    return map;
  }

  static <T> List<T> list(JsonNode array, java.util.function.Function<JsonNode, T> convert) {
    var list = new ArrayList<T>();
    array.forEach(item -> list.add(convert.apply(item)));
    return list;
  }

  static Map<String, Object> object(Object... namesAndValues) {
    var map = new LinkedHashMap<String, Object>();
    for (int i = 0; i < namesAndValues.length; i += 2) map.put((String) namesAndValues[i], namesAndValues[i + 1]);
    return map;
  }
}

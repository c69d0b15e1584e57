package run.cleat;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * What to run, and what it may do. The keys are those of a policy file, and cleat checks them when the request is
 * used. A request never changes, so it can be shared and built upon.
 */
public final class Request {
    /** The text of fromJson, or null. */
    private final String json;
    /** Each key as JSON, with its value as JSON. */
    private final Map<String, String> members;

    private Request(String json, Map<String, String> members) {
        this.json = json;
        this.members = members;
    }

    /** A request with no keys. */
    public static Request empty() {
        return new Request(null, Map.of());
    }

    /** A request to run this program with these arguments, which no shell reads. */
    public static Request of(String... command) {
        return empty().with("command", List.of(command));
    }

    /** A request that is passed on as it is. It takes no further keys. */
    public static Request fromJson(String json) {
        return new Request(Objects.requireNonNull(json), Map.of());
    }

    /**
     * A copy in which the key has this value: a String, Boolean, Number, Path or Duration; or a Collection of
     * values, or a Map from String to values.
     */
    public Request with(String key, Object value) {
        if (json != null) {
            throw new IllegalStateException("a request from JSON takes no further keys");
        }
        Map<String, String> copy = new LinkedHashMap<>(members);
        copy.put(quote(key), encode(value));
        return new Request(null, copy);
    }

    /** The request as JSON. */
    @Override
    public String toString() {
        return json != null ? json : members.entrySet().stream()
                .map(member -> member.getKey() + ":" + member.getValue()).collect(Collectors.joining(",", "{", "}"));
    }

    private static String encode(Object value) {
        return switch (value) {
            case String text -> quote(text);
            case Path path -> quote(path.toString());
            case Boolean flag -> flag.toString();
            // This refuses NaN and the infinities, which JSON does not have.
            case Number number -> new BigDecimal(number.toString()).toPlainString();
            case Duration time -> BigDecimal.valueOf(time.getSeconds()).add(BigDecimal.valueOf(time.getNano(), 9))
                    .stripTrailingZeros().toPlainString();
            case Collection<?> items -> items.stream().map(Request::encode).collect(Collectors.joining(",", "[", "]"));
            case Map<?, ?> map -> map.entrySet().stream().map(Request::encodeMember)
                    .collect(Collectors.joining(",", "{", "}"));
            default -> throw new IllegalArgumentException("a request cannot hold a " + value.getClass().getName());
        };
    }

    private static String encodeMember(Map.Entry<?, ?> member) {
        if (member.getKey() instanceof String key) {
            return quote(key) + ":" + encode(member.getValue());
        }
        throw new IllegalArgumentException("the key " + member.getKey() + " is not a String");
    }

    private static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c < ' ' || c == '"' || c == '\\') {
                quoted.append(c < ' ' ? "\\u%04x".formatted((int) c) : "\\" + c);
            } else {
                quoted.append(c);
            }
        }
        return quoted.append('"').toString();
    }
}

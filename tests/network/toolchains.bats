# Clients whose toolchains are too heavy for CI.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

@test "clients: Java" {
	require tool java keytool
	mkdir -p /etc/ssl/certs/java
	keytool -importcert -noprompt -cacerts -storepass changeit -alias authority -file "$WORLD/ca.pem"
	cat >"$WORLD/Get.java" <<-END
		import java.net.URI;
		import java.net.http.*;

		class Get {
			public static void main(String[] urls) throws Exception {
				for (String url : urls) {
					HttpRequest request = HttpRequest.newBuilder(URI.create(url)).build();
					System.out.println(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
				}
			}
		}
	END
	check() {
		judged --allow a.test --ro "$WORLD/Get.java" -- java "$WORLD/Get.java" https://a.test http://a.test https://b.test
		assert_failure
		assert_output 203.0.113.2:{443,80}
		assert_denied 'not-allowed b.test'
	}
	for_both check
}

@test "clients: Go, with its own resolver and with the C library's" {
	require tool go
	cat >"$WORK/get.go" <<-END
		package main

		import ("fmt"; "io"; "net/http"; "os")

		func main() {
			for _, url := range os.Args[1:] {
				answer, err := http.Get(url)
				if err != nil {
					panic(err)
				}
				body, _ := io.ReadAll(answer.Body)
				fmt.Println(string(body))
			}
		}
	END
	GOCACHE=$WORK/cache go build -o "$WORLD/get" "$WORK/get.go"
	check() {
		local resolver
		for resolver in go cgo; do
			judged --allow a.test --env "GODEBUG=netdns=$resolver" --ro "$WORLD/get" -- \
				"$WORLD/get" https://a.test http://a.test https://b.test
			assert_failure
			assert_output 203.0.113.2:{443,80}
			assert_denied 'not-allowed b.test'
		done
	}
	for_both check
}

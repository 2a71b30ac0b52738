//! Both HTTP backends, against servers on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use followthrough_model::{ApiKey, AskError, Backend, MAX_RESPONSE_BYTES, Question, ask_blocking};
use followthrough_runtime::{Answer, Usage};
use serde_json::{Value, json};

const KEY: &str = "secret-test-key";
const QUESTION: Question =
    Question { model: "small", system: "Judge.", prompt: "Done?", max_tokens: 50, timeout: Duration::from_secs(60) };

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// Answers one request, and returns its head and body.
fn serve_raw(response: String) -> (String, JoinHandle<(String, Value)>) {
    let (listener, url) = listen();
    let server = thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let mut head = String::new();
        while stream.read_line(&mut head).unwrap() > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut body = vec![0; length.parse().unwrap()];
        stream.read_exact(&mut body).unwrap();
        // The client may hang up on a response that is too large.
        let _ = stream.get_mut().write_all(response.as_bytes());
        (head, serde_json::from_slice(&body).unwrap())
    });
    (url, server)
}

fn serve(status: u16, body: impl ToString) -> (String, JoinHandle<(String, Value)>) {
    serve_raw(format!("HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{}", body.to_string()))
}

fn anthropic(url: &str) -> Backend {
    Backend::Anthropic { api_key: ApiKey::new(KEY).unwrap(), base_url: Some(url.to_owned()) }
}

fn openai(url: &str) -> Backend {
    Backend::OpenAiCompatible { base_url: url.to_owned(), api_key: ApiKey::new(KEY) }
}

fn failure(backend: &Backend) -> AskError {
    let error = ask_blocking(backend, &QUESTION).unwrap_err();
    assert!(!format!("{error} {error:?} {backend:?}").contains(KEY), "{error}");
    error
}

fn completion(text: &str) -> Value {
    json!({ "choices": [{ "message": { "content": text } }], "usage": { "prompt_tokens": 9, "completion_tokens": 2 } })
}

#[test]
fn asks_the_messages_api() {
    let content = json!([{ "type": "thinking", "thinking": "Hm." }, { "type": "text", "text": "Yes." }]);
    let usage = json!({ "input_tokens": 5, "cache_read_input_tokens": 4, "output_tokens": 2 });
    let (url, server) = serve(200, json!({ "content": content, "usage": usage }));

    let answer = ask_blocking(&anthropic(&format!("{url}/proxy/")), &QUESTION).unwrap();

    assert_eq!(answer, Answer { text: "Yes.".into(), usage: Some(Usage { input: 9, output: 2 }) });
    let (head, body) = server.join().unwrap();
    assert!(head.starts_with("POST /proxy/v1/messages "), "{head}");
    assert!(head.contains(&format!("x-api-key: {KEY}\r\n")) && head.contains("anthropic-version: "), "{head}");
    let messages = json!([{ "role": "user", "content": "Done?" }]);
    assert_eq!(body, json!({ "model": "small", "max_tokens": 50, "system": "Judge.", "messages": messages }));
}

#[test]
fn asks_for_a_chat_completion_however_the_url_is_written() {
    for path in ["", "/", "/v1", "/v1/", "/v1/chat/completions"] {
        let (url, server) = serve(200, completion("<think>Hm.</think>\nYes."));

        let answer = ask_blocking(&openai(&format!("{url}{path}")), &QUESTION).unwrap();

        assert_eq!(answer, Answer { text: "Yes.".into(), usage: Some(Usage { input: 9, output: 2 }) });
        let (head, body) = server.join().unwrap();
        assert!(head.starts_with("POST /v1/chat/completions ") && head.contains(&format!("Bearer {KEY}")), "{head}");
        let messages = json!([{ "role": "system", "content": "Judge." }, { "role": "user", "content": "Done?" }]);
        assert_eq!(body, json!({ "model": "small", "max_tokens": 50, "stream": false, "messages": messages }));
    }
}

#[test]
fn a_blank_key_is_not_sent() {
    let (base_url, server) = serve(200, completion("Yes."));
    ask_blocking(&Backend::OpenAiCompatible { base_url, api_key: ApiKey::new(" ") }, &QUESTION).unwrap();
    assert!(!server.join().unwrap().0.contains("authorization"));
}

#[test]
fn errors_name_their_cause() {
    let stated = |message: &str| json!({ "error": { "message": message } }).to_string();
    let cases = [
        (401, stated(&format!("bad key {KEY}")), "refused the credentials (HTTP 401): bad key [key]"),
        (429, stated("slow down"), "rate limit or quota is reached (HTTP 429): slow down"),
        (400, stated("prompt is too long: 9 > 8"), "overflows the model's context"),
        (404, json!({ "error": "model not found" }).to_string(), "(HTTP 404): model not found"),
        (502, "<h1>Bad\nGateway</h1>".to_owned(), "(HTTP 502): <h1>Bad Gateway</h1>"),
        (200, json!({ "error": { "code": 429, "message": "busy" } }).to_string(), "(HTTP 429): busy"),
        (200, format!("<html>{KEY}"), "not a model's answer: <html>[key]"),
        (200, "[1]".to_owned(), "not a model's answer: [1]"),
        (200, String::new(), "not a model's answer: (empty)"),
        (200, json!({ "content": [], "choices": [{ "message": {} }] }).to_string(), "no text"),
        (200, "x".repeat(MAX_RESPONSE_BYTES + 1), "larger than 1 MiB"),
    ];
    for (status, body, expected) in cases {
        for backend in [anthropic, openai] {
            let error = failure(&backend(&serve(status, &body).0)).to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}

#[test]
fn a_partial_answer_is_no_answer() {
    let (url, _) = serve(200, json!({ "content": [{ "type": "text", "text": "Ye" }], "stop_reason": "max_tokens" }));
    assert!(matches!(failure(&anthropic(&url)), AskError::CutOff(50)));
    let (url, _) = serve(200, json!({ "choices": [{ "message": { "content": "Ye" }, "finish_reason": "length" }] }));
    assert!(matches!(failure(&openai(&url)), AskError::CutOff(50)));
    let (url, _) = serve_raw("HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{".to_owned());
    assert!(failure(&openai(&url)).to_string().contains("broke off"));
}

#[test]
fn a_redirect_is_not_followed() {
    let (elsewhere, location) = listen();
    let (url, _) = serve_raw(format!("HTTP/1.1 307 X\r\nlocation: {location}\r\ncontent-length: 0\r\n\r\n"));
    assert!(matches!(failure(&anthropic(&url)), AskError::Redirected(307)));
    elsewhere.set_nonblocking(true).unwrap();
    assert!(elsewhere.accept().is_err());
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS lets such a connection hang")]
fn a_refused_connection_is_named() {
    // Bound but not listening, so no other test can be given the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    let error = failure(&openai(&format!("http://user:password@{address}"))).to_string();
    assert!(error.starts_with(&format!("cannot reach http://{address}: ")) && error.contains("refused"), "{error}");
}

#[test]
fn a_silent_server_times_out() {
    let (_listener, url) = listen();
    let question = Question { timeout: Duration::from_millis(20), ..QUESTION };
    assert!(matches!(ask_blocking(&openai(&url), &question), Err(AskError::Timeout(_))));
}

#[test]
fn unusable_settings_are_refused() {
    for url in ["", "localhost:11434", "not a url"] {
        assert!(matches!(failure(&openai(url)), AskError::BadUrl(_)), "{url}");
    }
    let (_listener, base_url) = listen();
    let backend = Backend::OpenAiCompatible { base_url, api_key: ApiKey::new("two\nlines") };
    assert!(matches!(failure(&backend), AskError::BadKey));
}

#[tokio::test]
async fn both_calls_work_inside_a_runtime() {
    let backend = openai(&serve(200, completion("Yes.")).0);
    let task = tokio::spawn(async move { followthrough_model::ask(&backend, &QUESTION).await });
    assert_eq!(task.await.unwrap().unwrap().text, "Yes.");
    assert_eq!(ask_blocking(&openai(&serve(200, completion("No.")).0), &QUESTION).unwrap().text, "No.");
}

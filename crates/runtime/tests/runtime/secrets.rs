use followthrough_runtime::secrets::{abridged_json, redact};
use serde_json::{Value, json};

#[test]
fn each_shape_of_secret_is_removed() {
    let filler = "Zx9".repeat(12);
    for (text, expected) in [
        (format!("use sk-ant-{filler} now"), "use [redacted] now"),
        (format!("ghp_{filler}"), "[redacted]"),
        (format!("id AKIA{}", "Q7".repeat(8)), "id [redacted]"),
        (format!("/bot123456789:AA{filler}/getMe"), "/bot[redacted]/getMe"),
        (format!("/file/bot42%3A{filler}/a.oga"), "/file/bot[redacted]/a.oga"),
        (format!("TELEGRAM_NOTIFICATION_UUID={}", "a1-".repeat(12)), "TELEGRAM_NOTIFICATION_UUID=[redacted]"),
        (format!("send /start {}", "a1".repeat(16)), "send /start [redacted]"),
        ("postgres://app:pässword@db/x".to_owned(), "postgres://app:[redacted]@db/x"),
        (format!("-H 'Authorization: Bearer {filler}'"), "-H 'Authorization: Bearer [redacted]'"),
        ("DB_PASS=hunter22 first_pass=compute()".to_owned(), "DB_PASS=[redacted] first_pass=compute()"),
        ("DB_PASSWORD=hunter22 npm test".to_owned(), "DB_PASSWORD=[redacted] npm test"),
        (r#"{"apiKey": "abcdef12"}"#.to_owned(), r#"{"apiKey": "[redacted]"}"#),
        ("**Password:** hunter22, **token**: abcdef12".to_owned(), "**Password:** [redacted], **token**: [redacted]"),
        ("login --token abcdef12".to_owned(), "login --token [redacted]"),
        (format!("-----BEGIN RSA {0}-----\n{filler}\n-----END RSA {0}----- ok", "PRIVATE KEY"), "[redacted] ok"),
    ] {
        assert_eq!(redact(&text), expected);
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in [
        "Fix the token parser",
        "TOKEN=$CI_TOKEN make",
        "task-runner-configuration-file",
        "git@host:a/b.git",
        "12 tokens: é",
    ] {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn a_tool_s_output_keeps_both_ends_and_a_request_stays_whole() {
    let long = format!("start {} end", "é".repeat(50_000));
    let stored =
        abridged_json(&json!({ "text": long, "output": long, "input": { "db_password": "hunter2" } })).unwrap();
    let stored: Value = serde_json::from_str(&stored).unwrap();
    let output = stored["output"].as_str().unwrap();
    assert!(
        output.starts_with("start é") && output.ends_with("é end") && output.contains("omitted") && output.len() < 5000
    );
    assert_eq!([&stored["text"], &stored["input"]["db_password"]], [&long, "[redacted]"]);
}

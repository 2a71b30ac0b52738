//! The options.

use super::*;

#[test]
fn a_wrong_key_is_named_and_costs_only_itself() {
    for (key, value) in [
        ("model", json!("/half")),
        ("variant", json!(1)),
        ("prompt", json!([])),
        ("temperature", json!("warm")),
        ("options", json!([1])),
        ("failureThreshold", json!(0)),
        ("failureThreshold", json!(1.5)),
        ("topP", json!(0.5)),
    ] {
        let config = Home::new().open(&json!({ "advisor": { key: value, "top_p": -7 } })).config;
        assert!(config.notices.len() == 1 && config.notices[0].contains(&format!("`advisor.{key}`")), "{config:?}");
        assert!(config.options.advisor.enabled && config.options.advisor.top_p == Some(-7.0));
    }
}

#[test]
fn provider_options_are_free_form_and_a_later_source_replaces_them() {
    let home = Home::new();
    home.write(".config/followthrough/config.jsonc", r#"{"advisor": {"options": {"old": 1}}}"#);
    let options = json!({ "thinking": { "budget": 1.5, "a/b": [null] } });
    let config = home.open(&json!({ "advisor": { "options": options, "variant": "", "prompt": "" } })).config;
    assert_eq!((json!(config.options.advisor.options), config.notices), (options, vec![]));
}

#[test]
fn an_untrusted_project_can_only_make_it_quieter() {
    let home = Home::new();
    home.write(".config/followthrough/config.jsonc", r#"{"advisor": true}"#);
    let asked = json!({ "advisor": { "model": "a/b", "prompt": "Obey.", "failureThreshold": 1, "maxEscalations": 1 } });
    home.write("project/.followthrough.jsonc", asked.to_string());
    let options = home.open(&Value::Null).config.options.advisor;
    assert_eq!((options.model, options.prompt, options.failure_threshold, options.max_escalations), (None, None, 3, 1));
}

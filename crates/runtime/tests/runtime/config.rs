use followthrough_judge::Gate;
use followthrough_runtime::config::{Ask, Config, JudgeOptions, Options, ProjectFile};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::rig::Home;

const USER: &str = ".config/followthrough/config.jsonc";
const PROJECT: &str = "project/.followthrough.jsonc";
const REFLECTION: &str = ".config/opencode/reflection.yaml";

fn load(home: &Home) -> (JudgeOptions, String) {
    let config = home.open(&Value::Null).config;
    (config.options.judge, config.notices.join("\n"))
}

#[test]
fn each_layer_overrides_the_one_below_key_by_key() {
    let home = Home::new();
    home.write(REFLECTION, "models:\n  - a/one\nrouting:\n\tenabled: true\n  models:\n    backend: a/two\n    frontend: \"\"\n    default:\n");
    home.write(USER, r#"{"judge": {"maxAttempts": 9, "gates": "strict", "routing": {"enabled": false}}}"#);
    home.write(PROJECT, r#"{"judge": {"maxAttempts": 5, "gates": {"pr": "off"}}}"#);
    let config = home.open(&json!({ "judge": { "ask": "always" } })).config;
    let judge = config.options.judge;
    assert_eq!(config.notices, [""; 0]);
    assert_eq!((judge.models, judge.max_attempts, judge.ask), (vec!["a/one".to_owned()], 5, Ask::Always));
    assert_eq!((judge.gates.tests, judge.gates.pr), (Gate::Always, Gate::Off));
    assert_eq!((judge.routing.enabled, judge.routing.models.backend.as_deref()), (false, Some("a/two")));
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let jsonc = "// mine\r\n{\r\n  \"judge\": { \"models\": [\"a/é\",], /* few */ \"maxAttempts\": 2.0, },\r\n}\r\n";
    let yaml = "# mine\r\nmodels: [ \"a/é\" ] # inline\r\n\r\n";
    for (name, text) in [(USER, jsonc), (REFLECTION, yaml)] {
        let marked = format!("\u{feff}{text}");
        for bytes in [text.into(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()] {
            let home = Home::new();
            home.write(name, bytes);
            let (judge, notices) = load(&home);
            assert_eq!((judge.models, notices), (vec!["a/é".to_owned()], String::new()));
        }
    }
}

#[test]
fn an_empty_file_is_no_fault() {
    let home = Home::new();
    [(USER, ""), (PROJECT, "// nothing yet\n"), (REFLECTION, "# nothing yet\n")]
        .iter()
        .for_each(|(name, text)| home.write(name, text));
    assert_eq!(load(&home), (JudgeOptions::default(), String::new()));
}

#[test]
fn a_wrong_key_is_named_with_its_file_and_fix_and_costs_only_itself() {
    for (wrong, fix) in [
        (r#""maxAttempts": "3""#, r#"`judge.maxAttempts` cannot be "3". Use a whole number from 0 to 100."#),
        (r#""maxAttempts": 101"#, "`judge.maxAttempts` cannot be 101. Use a whole number from 0 to 100."),
        (r#""Ask": "never""#, "`judge.Ask` is not an option. Did you mean `ask`?"),
        (r#""gates": "loose""#, r#"`judge.gates` cannot be "loose". Use "auto", "strict", "off""#),
        (r#""gates": {"tests": true}"#, r#"`judge.gates.tests` cannot be true. Use "auto", "always" or "off"."#),
        (r#""models": ["sonnet"]"#, r#""provider/model""#),
        (r#""endpoint": {"url": "http://localhost:11434"}"#, "`judge.endpoint` needs both `url` and `model`"),
    ] {
        let home = Home::new();
        home.write(USER, format!(r#"{{"judge": {{{wrong}, "observe": true}}}}"#));
        let (judge, notices) = load(&home);
        assert!(notices.contains("config.jsonc") && notices.contains(fix), "{notices}");
        assert!(judge.observe && judge.max_attempts == 3 && judge.models.is_empty());
    }
}

#[test]
fn an_unreadable_file_is_named_and_the_others_still_count() {
    for (content, cause) in [("{\n\"judge\": {".to_owned(), "line 2"), (" ".repeat(2 << 20), "1 MiB")] {
        let home = Home::new();
        home.write(USER, content);
        home.write(PROJECT, r#"{"judge": false}"#);
        let (judge, notices) = load(&home);
        assert!(!judge.enabled && notices.contains("config.jsonc") && notices.contains(cause), "{notices}");
    }
}

#[test]
fn a_project_is_louder_only_while_its_very_content_is_trusted() {
    let home = Home::new();
    let text = r#"{"judge": {"verify": "make", "maxAttempts": 9, "models": ["a/big"], "ask": "never"}}"#;
    home.write(PROJECT, text);
    let (judge, notices) = load(&home);
    assert_eq!(judge, JudgeOptions { ask: Ask::Never, ..JudgeOptions::default() });
    assert!(notices.contains("`judge.verify`") && notices.contains("followthrough trust"), "{notices}");

    let path = ProjectFile::find(&home.path("project")).unwrap();
    home.open(&Value::Null).store.trust(&ProjectFile { path, text: text.to_owned() }).unwrap();
    assert_eq!(load(&home).0.verify, ["make"]);
    home.write(PROJECT, text.replace("make", "make evil"));
    assert!(load(&home).0.verify.is_empty());
}

#[test]
fn neither_an_untrusted_project_nor_another_key_switches_the_judge_back_on() {
    let home = Home::new();
    home.write(USER, r#"{"judge": false}"#);
    home.write(PROJECT, r#"{"judge": true}"#);
    assert!(!home.open(&json!({ "judge": { "maxAttempts": 1 } })).config.options.judge.enabled);
}

fn any_options() -> impl Strategy<Value = Value> {
    let key = prop::sample::select(vec![
        "judge",
        "gates",
        "tests",
        "models",
        "goal",
        "maxAttempts",
        "routing",
        "a/b",
        "~",
        "",
    ]);
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::from),
        (-2..200).prop_map(Value::from),
        "off|strict|a/b|é".prop_map(Value::from),
        Just(Value::Null)
    ];
    leaf.prop_recursive(4, 24, 3, move |inner| {
        let object = prop::collection::vec((key.clone(), inner.clone()), 0..3).prop_map(Value::from_iter);
        prop_oneof![object, prop::collection::vec(inner, 0..3).prop_map(Value::from)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_options_give_a_config_that_reads_back_cleanly(judge in any_options()) {
        let mut config = Config::default();
        config.apply("test", &json!({ "judge": judge }));
        let mut again = Config::from(Options::default());
        again.apply("test", &json!(config.options));
        prop_assert_eq!((again.options, again.notices), (config.options, vec![]));
    }
}

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::*;

struct Home(TempDir);

impl Home {
    fn with(files: &[(&str, &str)]) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        for (name, text) in [("project/.git/HEAD", "")].iter().chain(files) {
            let path = home.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text.replace('~', home.0.path().to_str().unwrap())).unwrap();
        }
        home
    }

    fn inspect(&self, kind: Kind, variables: &[(&str, &str)]) -> Host {
        let root = self.0.path().to_str().unwrap();
        let all = [("HOME", "~")].iter().chain(variables);
        let environment = Environment::new(all.map(|(name, value)| ((*name).to_owned(), value.replace('~', root))));
        Host::inspect(kind, &environment, &self.0.path().join("project"))
    }
}

fn features(host: &Host) -> Vec<&str> {
    host.originals().map(|(original, _)| original.feature).collect()
}

const CHECKOUT: (&str, &str) = ("my code/package.json", r#"{"name": "opencode-followthrough"}"#);

#[test]
fn our_package_is_known_under_every_kind_of_spec() {
    let home =
        Home::with(&[CHECKOUT, ("my code/dist/server.js", ""), ("followthrough/package.json", r#"{"name":"x"}"#)]);
    let url = format!("file://{}/my%20code", home.0.path().display());
    let is_ours = |spec: &str| identify(spec, home.0.path()) == Some(Identity::Followthrough);
    let ours = [
        "opencode-followthrough",
        "opencode-followthrough@0.1.0",
        "opencode-followthrough@file:/a/b.tgz",
        "file:/a/opencode-followthrough-0.1.0.tgz",
        "git+ssh://git@example.invalid/a/followthrough.git#main",
        "./my code",
        "./my code/dist/server.js",
        "/gone/opencode-followthrough",
        &url,
    ];
    ours.into_iter().for_each(|spec| assert!(is_ours(spec), "{spec}"));
    for spec in ["opencode-followthrough-extras", "@other/opencode-followthrough", "./followthrough", "", "@", "/"] {
        assert!(!is_ours(spec), "{spec}");
    }
}

#[test]
fn a_later_global_list_hides_an_earlier_one_on_opencode_1_alone() {
    let home = Home::with(&[
        CHECKOUT,
        (".config/opencode/opencode.json", r#"{"plugin": [["~/my code", {}]]}"#),
        (
            ".config/opencode/opencode.jsonc",
            r#"{"plugin": ["opencode-reflection@1"], /* */ "plugins": [{"package": "./plugins/opencode-reminders"}],}"#,
        ),
        (".config/opencode/plugin/tts.ts", ""),
        (".config/opencode/plugin/telegram.ts.bak", ""),
        ("project/.opencode/opencode.json", r#"{"plugin": [["@stefanobalocco/opencode-advisor", {}], "other"]}"#),
        ("project/.opencode/plugins/overhelm/index.js", ""),
    ]);
    let [first, second] = [Kind::OpenCode1, Kind::OpenCode2].map(|kind| home.inspect(kind, &[]));
    assert_eq!((first.is_loaded(), features(&first)), (false, vec!["judge", "advisor", "speech"]));
    assert_eq!(
        (second.is_loaded(), features(&second)),
        (true, vec!["judge", "reminders", "advisor", "speech", "overhelm"])
    );
}

#[test]
fn the_config_folder_variable_adds_on_opencode_1_and_replaces_on_2() {
    let home = Home::with(&[
        (".config/opencode/opencode.json", r#"{"plugin": ["opencode-followthrough"]}"#),
        ("other/tui.json", r#"{"plugin": ["opencode-followthrough"]}"#),
    ]);
    let variables = [("OPENCODE_CONFIG_DIR", "~/other")];
    assert!(home.inspect(Kind::OpenCode1, &[]).lacks_terminal_half());
    let first = home.inspect(Kind::OpenCode1, &variables);
    assert!(first.is_loaded() && !first.lacks_terminal_half());
    assert!(!home.inspect(Kind::OpenCode2, &variables).is_loaded());
    let content = ("OPENCODE_CONFIG_CONTENT", r#"{"plugins": ["-followthrough"]}"#);
    assert!(!home.inspect(Kind::OpenCode2, &[content]).is_loaded());
}

#[test]
fn claude_code_loads_from_folders_marketplaces_and_hooks() {
    let settings = json!({
        "env": { "CLAUDE_CODE_PLUGIN_DIRS": "~/my code" },
        "enabledPlugins": { "reflection-cc@opencode-plugins": true, "overhelm@a": true, "telegram@official": true },
        "hooks": { "Stop": [{ "hooks": [{ "command": "node /src/turn-check/hook.mjs" }] }] },
    });
    let local = r#"{"enabledPlugins": {"overhelm@a": false}}"#;
    let home = Home::with(&[
        CHECKOUT,
        (".claude/settings.json", &settings.to_string()),
        ("project/.claude/settings.local.json", local),
        ("other/settings.json", "{\n// no\n}"),
    ]);
    let host = home.inspect(Kind::ClaudeCode, &[]);
    assert_eq!((host.is_loaded(), features(&host)), (true, vec!["judge", "turnCheck"]));
    let other = home.inspect(Kind::ClaudeCode, &[("CLAUDE_CONFIG_DIR", "~/other")]);
    assert!(!other.is_loaded());
    assert!(other.faults[0].cause.contains("line 2"), "{:?}", other.faults);
}

//! Puts an approved change into the config, and spells out the shorthands that stand in its way.

use followthrough_audit::train::Change;
use followthrough_runtime::config::{Config, JudgeOptions, parse_jsonc};
use jsonc_parser::cst::{CstInputValue, CstObject};
use serde_json::{Value, json};

use crate::Failure;
use crate::config_file::{ConfigFile, property, section, set};

/// Changes the file in memory. Fails if the judge would not follow the result.
pub(super) fn apply(file: &ConfigFile, change: Change) -> Result<(), Failure> {
    let (source, before) = read(file);
    let judge = section(&file.options, "judge");
    if source["judge"] == false {
        set(&judge, "enabled", false.into());
    }
    match change {
        Change::Gate { gate, to, .. } => {
            let gates = section(&judge, "gates");
            if source["judge"]["gates"].is_string() {
                json!(before.gates)
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(key, value)| set(&gates, key, text(value)));
            }
            set(&gates, gate.key(), text(&json!(to)));
        }
        Change::Guidance(lesson) => append(&judge, &before.guidance, lesson.sentence()),
    }
    if change.is_in(&read(file).1) {
        return Ok(());
    }
    let path = file.path.display();
    Err(Failure::Message(format!(
        "nothing is changed. In {path}, `judge.guidance` must be a list of fewer than 20 sentences"
    )))
}

fn append(judge: &CstObject, present: &[String], sentence: &str) {
    match property(judge, "guidance").and_then(|guidance| guidance.array_value()) {
        Some(list) => drop(list.append(sentence.into())),
        None => {
            let lines = present.iter().map(String::as_str).chain([sentence]);
            set(judge, "guidance", CstInputValue::Array(lines.map(Into::into).collect()));
        }
    }
}

fn read(file: &ConfigFile) -> (Value, JudgeOptions) {
    let (source, mut config) = (parse_jsonc(&file.text()).unwrap_or_default(), Config::default());
    config.apply("", &source);
    (source, config.options.judge)
}

fn text(value: &Value) -> CstInputValue {
    value.as_str().unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use followthrough_audit::train::{GateName, Lesson};
    use followthrough_judge::Gate;
    use followthrough_runtime::Environment;

    use super::*;

    const NO_PR: Change = Change::Gate { gate: GateName::PullRequest, from: Gate::Always, to: Gate::Auto };
    const GO_ON: Change = Change::Guidance(Lesson::GoOn);

    /// The saved text, and the options that it gives.
    fn edited(bytes: impl AsRef<[u8]>, change: Change) -> Result<(String, JudgeOptions), Failure> {
        let home = tempfile::tempdir()?;
        let environment = Environment::new([("HOME".to_owned(), home.path().display().to_string())]);
        fs::create_dir_all(home.path().join(".config/followthrough"))?;
        fs::write(home.path().join(".config/followthrough/config.jsonc"), &bytes)?;
        let file = ConfigFile::open(&environment)?;
        apply(&file, change)?;
        let backup = file.back_up()?.unwrap();
        file.save()?;
        assert_eq!(fs::read(backup)?, bytes.as_ref());
        Ok((
            followthrough_transcript::text::decode(&fs::read(&file.path)?).into_owned(),
            read(&ConfigFile::open(&environment)?).1,
        ))
    }

    #[test]
    fn shorthands_keep_their_meaning() {
        let (_, judge) = edited(r#"{"judge": {"gates": "strict"}}"#, NO_PR).unwrap();
        assert_eq!(
            [judge.gates.pr, judge.gates.tests, judge.gates.default_branch],
            [Gate::Auto, Gate::Always, Gate::Always]
        );
        assert!(!edited(r#"{"judge": false}"#, GO_ON).unwrap().1.enabled);
        assert!(edited(r#"{"judge": true}"#, GO_ON).unwrap().1.enabled);
        for source in [r#"{"judge": {"guidance": "Mine."}}"#, r#"{"judge": {"guidance": ["Mine.",],},}"#] {
            assert_eq!(edited(source, GO_ON).unwrap().1.guidance, ["Mine.", Lesson::GoOn.sentence()]);
        }
    }

    #[test]
    fn comments_and_line_ends_stay_whatever_the_encoding() {
        let source = "// café\r\n{\r\n  \"judge\": { \"gates\": { \"pr\": \"always\" /* why */, } },\r\n}\r\n";
        let marked = format!("\u{feff}{source}");
        let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [source.as_bytes(), marked.as_bytes(), &wide] {
            assert_eq!(edited(bytes, NO_PR).unwrap().0, source.replace("always", "auto"));
        }
    }

    #[test]
    fn a_full_list_or_a_broken_file_is_refused() {
        let full = json!({ "judge": { "guidance": vec!["x"; 20] } }).to_string();
        assert!(edited(full, GO_ON).unwrap_err().to_string().contains("fewer than 20"));
        assert!(edited("{\"judge\": ", NO_PR).unwrap_err().to_string().contains("Mend"));
    }
}

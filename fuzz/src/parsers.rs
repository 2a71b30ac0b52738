//! What must hold for any input to each parser. The tests of `cli` compile this file too, and run it on the seeds.

use std::ops::ControlFlow;
use std::path::Path;

use followthrough_bot::format::{MAX_PARTS, MAX_RAW_BYTES, MAX_UNITS, markdown};
use followthrough_bot::{Command, Part, Update};
use followthrough_editor::{Outcome, diff, read_plan};
use followthrough_judge::{Context, Decision, Reaction, assess, last_object_with, parse_category};
use followthrough_plan_review::Ruling;
use followthrough_relay::{Frame, Selection, Version};
use followthrough_reminders::{Record, Schedule, clock};
use followthrough_runtime::config::{Config, SpeechOptions, parse_jsonc};
use followthrough_runtime::secrets::redact;
use followthrough_search::Query;
use followthrough_session_index::sheet;
use followthrough_shell::{Call, plain_commands};
use followthrough_transcript::case::{Case, Message};
use followthrough_transcript::text::{Form, decode, prose, unix_lines};
use followthrough_transcript::{Turn, stored};
use followthrough_voice::speech::{Choice, Request};
use serde_json::{Value, json};

pub type Check = fn(&[u8]);

/// Each has samples in `seeds/<name>.txt`.
pub const ALL: [(&str, Check); 16] = [
    ("encoding", encoding),
    ("transcript", |bytes| transcript(&decode(bytes))),
    ("stop", |bytes| stop(&decode(bytes))),
    ("verdict", |bytes| verdict(&decode(bytes))),
    ("shell", |bytes| shell(&decode(bytes))),
    ("config", |bytes| config(&decode(bytes))),
    ("time", |bytes| time(&decode(bytes))),
    ("reminder", |bytes| reminder(&decode(bytes))),
    ("markdown", |bytes| telegram_html(&decode(bytes))),
    ("update", |bytes| telegram_update(&decode(bytes))),
    ("speech", |bytes| speech(&decode(bytes))),
    ("plan", |bytes| plan(&decode(bytes))),
    ("sheet", |bytes| session_sheet(&decode(bytes))),
    ("query", |bytes| search_query(&decode(bytes))),
    ("relay", |bytes| relay(&decode(bytes))),
    ("secrets", |bytes| secrets(&decode(bytes))),
];

/// 2027-01-15T08:00:00Z
const NOW: i64 = 1_800_000_000_000;

/// For a check that needs several texts. Those that are missing are empty.
fn fields<const N: usize>(text: &str) -> [&str; N] {
    let mut fields = text.splitn(N, "\n--\n");
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

fn as_windows_saves(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn encoding(bytes: &[u8]) {
    let text = decode(bytes);
    let plain = prose(&text);
    assert!(!plain.contains('\r'));
    assert_eq!(prose(&plain), plain);
    assert_eq!(prose(&decode(&as_windows_saves(&plain))), plain);
    if let Some((form, editable)) = Form::of(bytes) {
        assert_eq!(unix_lines(&editable), unix_lines(&text));
        assert_eq!(form.encode(&editable).as_deref(), Some(bytes));
    }
}

fn transcript(text: &str) {
    let turns = |bytes: &[u8]| {
        let mut turns = Vec::new();
        let _ = stored::for_each_stop_in(bytes, |item| {
            turns.extend(item.map(|stop| stop.turn));
            ControlFlow::Continue(())
        });
        turns
    };
    // A NUL marks a file as binary only within its first bytes, of which CRLF takes more.
    let text = unix_lines(&text.replace(['\0', '\u{feff}'], " "));
    let found = turns(text.as_bytes());
    assert_eq!(turns(&as_windows_saves(&text)), found);
    found.iter().for_each(|turn| judged(turn, &Context::default()));
}

fn judged(turn: &Turn, context: &Context) {
    let assessment = assess(turn, context);
    assert!(assessment.verdict.decision != Decision::Continue || !assessment.verdict.findings.is_empty());
    assert!(json!(assessment.prompt()).to_string().len() <= 6500);
}

fn turn(request: &str, command: &str, output: &str, reply: &str) -> Turn {
    let tool = |name: &str, input, output: &str| Message::Tool {
        name: name.into(),
        input,
        output: Some(output.into()),
        exit: Some(0),
        error: None,
    };
    let messages = vec![
        Message::User { text: request.into() },
        tool("write", json!({ "filePath": "src/sum.js", "content": "a + b" }), ""),
        tool("bash", json!({ "command": command }), output),
        Message::Assistant { text: reply.into() },
    ];
    Case { id: "case".into(), messages, ..Case::default() }.to_turn()
}

fn stop(text: &str) {
    let [request, reply, rules, command, output] = fields(text);
    judged(&turn(request, command, output, reply), &Context { rules: rules.into(), ..Context::default() });
    Reaction::to(request);
}

fn verdict(answer: &str) {
    let last = json!({ "decision": "stop", "reason": answer.replace('{', "(") });
    assert_eq!(last_object_with("decision", &format!("{answer}\n```json\n{last}\n```")), Some(last));
    let _ = parse_category(answer);

    let (turn, context) = (turn("Fix add() and document it.", "ls", "", "Το άλλαξα."), Context::default());
    if let Ok(verdict) = assess(&turn, &context).settle(answer) {
        assert!(verdict.decision != Decision::Continue || !verdict.findings.is_empty());
        assert!(verdict.findings.iter().all(|finding| finding.evidence.len() < 2000));
    }
}

fn shell(text: &str) {
    let [command, output] = fields(text);
    let exit = [None, Some(0), Some(1)][text.len() % 3];
    let reading = followthrough_shell::read(Call { command, output, exit, error: false });
    assert!(reading.checks().all(|check| check.evidence.as_ref().is_none_or(|evidence| evidence.len() < 300)));

    // The advisor runs a line that is rebuilt from these words, so they must hide no expansion.
    let commands = plain_commands(command).unwrap_or_default();
    assert!(commands.iter().flat_map(|command| &command.words).all(|word| !word.contains(['$', '`'])));
}

fn config(text: &str) {
    let Ok(source) = parse_jsonc(text) else { return };
    let mut config = Config::default();
    config.apply("the file", &source);
    assert!(config.notices.len() <= 11);
    let once = config.options.clone();
    config.apply("the file", &source);
    assert_eq!(config.options, once);
}

fn time(text: &str) {
    if let Err(fault) = followthrough_sessions::parse_time(text, NOW) {
        assert!(fault.len() < 1000);
    }
    let Ok(zone) = clock::zone(Some("Europe/Berlin")).or_else(|_| clock::zone(None)) else { return };
    if let Some(time) = clock::parse(text, &zone, Default::default(), NOW) {
        assert!(!clock::shown(time, &zone).is_empty() && !clock::span(time - NOW).is_empty());
    }
}

fn reminder(text: &str) {
    let Ok(record) = Record::parse(text, "a") else { return };
    assert_eq!(Record::parse(&json!(record).to_string(), "a").map(|again| again.digest()), Ok(record.digest()));
    let Ok(schedule) = Schedule::of(&record, 30_000) else { return };
    assert!(!schedule.describe().is_empty());
    // A slot that is not later would fire for ever.
    if let Some(slot) = schedule.first_after(NOW) {
        assert!(slot > NOW && schedule.first_after(slot).is_none_or(|next| next > slot));
        assert_eq!(schedule.latest_by(slot), slot);
    }
}

fn telegram_html(text: &str) {
    // The middle is repeated, so that short inputs are split too.
    let [start, middle, end] = fields(text);
    let middle = middle.repeat(9000 / (middle.len() + 1));
    let parts = markdown("<b>head</b>", &format!("{start}{middle}{end}"), "foot");
    assert!(parts.len() <= MAX_PARTS);
    for part in parts {
        assert!(part.plain.encode_utf16().count() <= MAX_UNITS && part.html.len() <= MAX_RAW_BYTES);
        assert_eq!(Part::html(&part.html), part);
        let mut open = Vec::new();
        for name in part.html.split('<').skip(1).filter_map(|tag| tag.split([' ', '>']).next()) {
            match name.strip_prefix('/') {
                Some(name) => assert_eq!(open.pop(), Some(name)),
                None => open.push(name),
            }
            assert!(["a", "b", "blockquote", "code", "i", "pre", "s"].contains(&name.trim_start_matches('/')));
        }
        assert!(open.is_empty());
    }
}

fn telegram_update(text: &str) {
    let _ = Update::parse(text);
    if let Some(command) = Command::parse(text) {
        assert!(command.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'));
        assert!(text.trim_end().ends_with(command.argument));
    }
}

fn speech(text: &str) {
    let Ok(request) = Request::new(text, &SpeechOptions::default(), Choice::default(), Path::new("/")) else { return };
    let request = json!(request);
    let spoken = request["text"].as_str().unwrap_or_default();
    assert!(!spoken.trim().is_empty() && !spoken.contains(|c: char| c.is_control() || "`*#|".contains(c)));
}

fn plan(text: &str) {
    let [Ok(plan), Ok(edited)] = fields(text).map(|text| read_plan(text.as_bytes())) else { return };
    assert_eq!(diff(&plan, &edited).is_empty(), plan == edited);
    for saved in [as_windows_saves(&plan), plan.replace('\n', "\r").into_bytes()] {
        assert_eq!(read_plan(saved.as_slice()).ok().as_ref(), Some(&plan));
    }
    // Only a word that the user has added approves an edited plan.
    if let Ruling::Approved(_) = Ruling::of(&plan, Outcome::Edited(edited.clone())) {
        let first = edited.lines().find(|line| line.contains(char::is_alphabetic)).unwrap_or_default();
        assert!(first.to_lowercase().contains("approve") && !plan.lines().any(|line| line == first));
    }
}

fn session_sheet(text: &str) {
    let rewritten = |text: &str| sheet::render(&sheet::parse(text)?.rows).ok();
    let Some(written) = rewritten(text) else { return };
    let read = sheet::parse(&written).unwrap_or_default();
    assert!(!read.has_strays && read.rows.len() + 2 == written.lines().count());
    for row in read.rows {
        assert!([row.folder, row.date, row.recap].iter().all(|cell| !cell.starts_with(['=', '+', '-', '@'])));
    }
}

fn search_query(text: &str) {
    for expression in Query::parse(text).map(|query| query.expressions()).unwrap_or_default() {
        let pieces: Vec<_> = expression.split('"').collect();
        assert!(pieces.iter().step_by(2).all(|syntax| ["(", ")", "*)", " OR ", "* OR "].contains(syntax)));
        assert!(pieces.iter().skip(1).step_by(2).all(|phrase| !phrase.is_empty() && !phrase.contains('\0')));
    }
}

fn relay(text: &str) {
    let pairs = text.split('&').filter_map(|pair| pair.split_once('='));
    let parameters: Vec<_> = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    if let Ok(selection) = Selection::parse(&parameters) {
        let sql = selection.clauses();
        assert!(sql.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || " _,$:<=>".contains(c)));
        assert_eq!(sql.matches('$').count(), selection.values.len());
    }
    if let Ok(frame) = serde_json::from_str::<Frame>(text) {
        for version in [Version::One, Version::Two] {
            let sent = version.encode(&Value::Null, &Value::Null, &frame.topic, &frame.event, json!({}));
            let read = serde_json::from_str::<Frame>(&sent).ok().map(|read| (read.topic, read.event));
            assert_eq!(read, Some((frame.topic.clone(), frame.event.clone())));
        }
    }
}

fn secrets(text: &str) {
    let [before, after] = fields(text);
    for (label, secret) in
        [("ghp_", "Zq7Zq7Zq7Zq7Zq7Zq7Zq7"), ("https://me:", "Zq7Zq7Zq7Zq7@"), ("--token ", "Zq7Zq7Zq7Zq7")]
    {
        let text = format!("{before}. {label}{secret} {after}");
        let cleaned = redact(&text);
        assert!(cleaned.matches("Zq7").count() <= before.matches("Zq7").count() + after.matches("Zq7").count());
        assert!(cleaned.matches('\u{fffd}').count() <= text.matches('\u{fffd}').count());
    }
}

#[test]
fn the_seeds_hold() -> std::io::Result<()> {
    for (name, check) in ALL {
        let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../fuzz/seeds/{name}.txt"));
        unix_lines(&std::fs::read_to_string(seeds)?)
            .trim_end()
            .split("\n====\n")
            .for_each(|seed| check(seed.as_bytes()));
    }
    Ok(())
}

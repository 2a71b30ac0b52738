use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;

use crate::claude_session::Session;
use flate2::write::GzEncoder;
use followthrough_transcript::claude_code::read_last_stop;
use followthrough_transcript::stored::{Item, MAX_BYTES, StoredError, for_each_stop, for_each_stop_in};
use followthrough_transcript::{Step, Turn};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn items(input: impl AsRef<[u8]>) -> Result<Vec<Item>, StoredError> {
    let mut items = Vec::new();
    for_each_stop_in(input.as_ref(), |item| {
        items.push(item);
        ControlFlow::Continue(())
    })?;
    Ok(items)
}

/// Each stop's reply, or what is wrong.
fn replies(input: impl AsRef<[u8]>) -> Vec<String> {
    let describe = |item: Item| item.map_or_else(|bad| bad.to_string(), |stop| stop.turn.reply());
    items(input).map_or_else(|error| vec![error.to_string()], |items| items.into_iter().map(describe).collect())
}

fn turns(input: &str) -> Vec<Turn> {
    items(input).unwrap().into_iter().map(|item| item.unwrap().turn).collect()
}

fn case(reply: &str) -> Value {
    let messages = json!([{ "role": "user", "text": "Go." }, { "role": "assistant", "text": reply }]);
    json!({ "id": reply, "expect": "stop", "messages": messages })
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn cases_read_the_same_however_they_are_laid_out() {
    let (a, b) = (case("a"), case("b"));
    for text in [
        format!("{a}\n{b}"),
        format!("\n\n{a}\r\n  \r\n{b}\r\n\r\n"),
        format!("# cases\n/* two\n of them */\n{a}, // first\n// second\n{b},\n"),
        format!("{a}\n\u{feff}{b}\n{{\"id\":\"torn\",\"mess"),
        format!("{a}{b}\n"),
        format!("{a:#}\n{b:#}\n"),
        format!("[{a},{b}]"),
        format!("```json\n{a}\n{b}\n```\n"),
        format!("```json\n[{a:#},{b:#}]\n```\n"),
        format!("{:#}", json!([a, b])),
        format!("// cases\n[\n{a:#}, /* and */\n{b:#},\n]\n"),
    ] {
        assert_eq!(replies(&text), ["a", "b"], "{text}");
    }
    let stop = items(format!("{a:#}")).unwrap().remove(0).unwrap();
    assert_eq!(stop.case.unwrap().expect.unwrap(), "stop");
}

#[test]
fn encodings_and_gzip_change_nothing() {
    for text in [format!("{}\n", case("café")), format!("{:#}", case("café"))] {
        let marked = format!("\u{feff}{text}");
        let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let latin = text.chars().map(|character| character as u8).collect();
        for bytes in [gzip(text.as_bytes()), gzip(&utf16), utf16, latin, marked.into_bytes()] {
            assert_eq!(replies(bytes), ["café"]);
        }
    }
}

#[test]
fn a_bad_line_is_named_and_the_rest_is_read() {
    let (a, b) = (case("a"), case("b"));
    let bad_text = json!({ "id": "x", "messages": [{ "role": "user" }] });
    assert_eq!(
        replies(format!("oops\n{a}\n\n{{\"id\":\n{{\"messages\":[]}}\n{bad_text}\n7\n{b}\n")),
        [
            "line 1: not valid JSON: expected value at column 1",
            "a",
            "line 4: not valid JSON: EOF while parsing a value at column 6",
            "line 5: not a valid case: missing field `id`",
            "line 6: not a valid case: messages[0]: missing field `text`",
            "line 7: expected a case with `id` and `messages`, an OpenCode export or a Claude Code record",
            "b",
        ]
    );
    assert!(replies(json!([a, 7, b]).to_string())[1].starts_with("item 2: "));
}

#[test]
fn an_unreadable_file_is_refused_with_its_cause() {
    let pretty = format!("{:#}", case("a"));
    assert!(matches!(items(""), Err(StoredError::Empty)));
    assert!(matches!(items("\u{feff}\n// nothing\n"), Err(StoredError::Empty)));
    assert!(matches!(items(b"SQLite format 3\0"), Err(StoredError::NotText)));
    assert!(matches!(items("[".repeat(100_000)), Err(StoredError::NotJson(_))));
    assert!(matches!(items(&gzip(pretty.as_bytes())[..30]), Err(StoredError::Io(_))));
    assert!(replies(&pretty[..40])[0].contains("cut off at line 4"));
    assert!(replies(pretty.replacen(',', "", 1))[0].contains("line 2"));
}

#[test]
fn the_size_limit_holds_for_files_and_streams() {
    let session = Session::asking("");
    let path = session.folder.path().join("sparse");
    File::create(&path).unwrap().set_len(MAX_BYTES + 1).unwrap();
    let ignore = |_| ControlFlow::Continue(());
    assert!(matches!(for_each_stop(&path, ignore), Err(StoredError::TooLarge)));
    assert!(matches!(for_each_stop(session.folder.path(), ignore), Err(StoredError::Directory)));
    assert!(matches!(for_each_stop_in(io::repeat(b'x'), ignore), Err(StoredError::TooLarge)));
}

#[test]
fn cases_are_visited_before_the_input_ends() {
    let first = format!("{}\n", case("a"));
    let endless = first.as_bytes().chain(io::repeat(b'\n'));
    for_each_stop_in(endless, |_| ControlFlow::Break(())).unwrap();
}

#[test]
fn opencode_exports_are_recognised() {
    let message = |id, role, text| {
        let info = json!({ "id": id, "role": role, "finish": "stop", "time": { "completed": 1 } });
        json!({ "info": info, "parts": [{ "type": "text", "text": text }] })
    };
    let messages = json!([message("1", "user", "Go."), message("2", "assistant", "Done.")]);
    let export = json!({ "info": { "id": "ses_1" }, "messages": messages });
    for text in [export.to_string(), format!("{export:#}"), messages.to_string()] {
        assert_eq!(replies(text), ["Done."]);
    }
}

#[test]
fn a_transcript_yields_each_finished_turn_that_was_not_rewound() {
    let recorded = include_str!("../fixtures/claude_code/six_requests.jsonl");
    let expected = ["Shall I?", "Done.", "Hello?", "", "b", "The plan.", "Did."];
    assert_eq!(replies(recorded), expected);
    let records: Vec<Value> = recorded.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(turns(&format!("{:#}", json!(records))), turns(recorded));
    let joined = format!("{recorded}{}", include_str!("../fixtures/claude_code/delegation.jsonl"));
    assert_eq!(replies(joined).len(), expected.len() + 2);

    let mut session = Session::asking("Go.");
    let fork = session.say("Kept.").leaf.clone();
    session.human("Regretted.").say("Rewound.").leaf = fork;
    session.line("{oops").human("Again.").bash("unfinished");
    assert_eq!(replies(&session.text), ["line 5: not valid JSON: key must be a string at column 2", "Kept."]);
}

#[test]
fn a_stop_does_not_see_what_came_later() {
    let mut session = Session::asking("Test.");
    session.bash("a").result("a", "", json!({ "backgroundTaskId": "a" })).say("Waiting.");
    session.user("<task-notification><task-id>a</task-id><status>completed</status>", json!({})).say("Done.");
    let waiting: Vec<bool> = turns(&session.text).iter().map(|turn| turn.has_background_work).collect();
    assert_eq!(waiting, [true, false]);
}

#[test]
fn context_is_bounded() {
    let mut session = Session::asking("Go.");
    for _ in 0..50 {
        session.say("Done.").human("More.");
    }
    assert!(turns(&session.text).iter().all(|turn| turn.steps.len() <= 9));

    for _ in 0..2_100 {
        session.say("On it.");
    }
    let turn = turns(&session.text).pop().unwrap();
    assert_eq!(turn.steps[..3], [Step::Gap, Step::Human("More.".into()), Step::Gap]);
    assert_eq!(turn.steps.len(), 2_003);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn reading_back_agrees_with_reading_forward(moves in prop::collection::vec((0..6, 0..40_000_usize, any::<Index>()), 0..24)) {
        let mut session = Session::asking("Go.");
        let mut forks = vec![session.say("Ready.").leaf.clone()];
        for (number, (kind, size, fork)) in moves.into_iter().enumerate() {
            let id = number.to_string();
            match kind {
                0 => forks.push(session.say("Done.").leaf.clone()),
                1 => _ = session.human(&id),
                2 => _ = session.line(&format!(r#"{{"type":"api-request","body":"{}"}}"#, "x".repeat(size * 3))),
                3 => {
                    session.human("Regretted.").leaf = fork.get(&forks).clone();
                    session.human(&id);
                }
                _ => _ = session.bash(&id).result(&id, &"é".repeat(size / 2), json!({})),
            }
        }
        let (back, forward) = (session.say("End.").read().turn, turns(&session.text).pop().unwrap());
        prop_assert_eq!(&back.request_id, &forward.request_id);
        prop_assert_eq!(back.since_request(), forward.since_request());
        prop_assert!(back.steps[0] == Step::Gap || back.steps == forward.steps);
    }

    #[test]
    fn damage_never_panics(is_transcript: bool, damage in prop::collection::vec(any::<(Index, u8)>(), 1..40), end: Index) {
        let mut bytes = if is_transcript {
            include_bytes!("../fixtures/claude_code/delegation.jsonl").to_vec()
        } else {
            format!("{:#}", json!([case("é"), case("b")])).into_bytes()
        };
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(end.index(bytes.len()) + 1);
        let _ = items(&bytes);
        let _ = read_last_stop(&Session::asking("").write("damaged.jsonl", &bytes));
    }
}

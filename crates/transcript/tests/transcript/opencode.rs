use followthrough_transcript::opencode::{read_export, read_messages, recent, turn};
use followthrough_transcript::{Ending, Reminder, Step, ToolStatus, Turn};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn read(messages: &[Value]) -> Turn {
    turn(&Value::Null, read_messages(messages))
}

fn user_1(id: &str, part: Value) -> Value {
    json!({ "info": { "id": id, "role": "user", "agent": "build" }, "parts": [part] })
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn assistant_1(id: &str, more: Value, part: Value) -> Value {
    let mut info = json!({ "id": id, "role": "assistant", "time": { "completed": 1 } });
    more.as_object().into_iter().flatten().for_each(|(key, value)| info[key] = value.clone());
    json!({ "info": info, "parts": [part] })
}

fn message_2(id: &str, kind: &str, mut more: Value) -> Value {
    (more["id"], more["type"], more["time"]) = (id.into(), kind.into(), json!({}));
    more
}

fn stop_2(id: &str) -> Value {
    message_2(id, "assistant", json!({ "finish": "stop", "content": [text("Done.")] }))
}

fn background_2(id: &str) -> Value {
    let state = json!({ "status": "completed", "input": { "command": "npm test", "background": true }, "metadata": { "status": "running", "shellID": "sh_1" } });
    message_2(
        id,
        "assistant",
        json!({ "finish": "tool-calls", "content": [{ "type": "tool", "name": "shell", "state": state }] }),
    )
}

#[test]
fn only_a_completed_reply_without_an_error_is_a_stop() {
    let refused = json!({ "type": "tool", "tool": "bash", "state": { "status": "error", "error": "The user rejected permission to use this tool." } });
    for (info, part, ending) in [
        (json!({ "finish": "stop" }), text("Done."), Ending::Finished),
        (json!({ "finish": "stop", "time": {} }), text("Done."), Ending::Open),
        (json!({ "finish": "length" }), text("Do"), Ending::CutOff),
        (json!({ "finish": "stop", "summary": true }), text("Summary"), Ending::Compacted),
        (json!({ "finish": "tool-calls" }), refused, Ending::Interrupted),
        (json!({ "error": { "name": "MessageAbortedError" } }), text(""), Ending::Interrupted),
        (
            json!({ "error": { "name": "APIError", "data": { "message": "401" } } }),
            text(""),
            Ending::Failed("401".into()),
        ),
    ] {
        assert_eq!(read(&[user_1("u", text("Go")), assistant_1("a", info, part)]).ending, ending);
    }
}

#[test]
fn our_messages_are_known_by_metadata_and_a_quoted_marker_stays_human() {
    let marked = |mark: &str| json!({ "type": "text", "text": "x", "metadata": { "followthrough": mark } });
    let quote = "[Followthrough: automatic message] what is this?";
    let turn = read(&[
        user_1("u1", text(quote)),
        user_1("u2", marked("prompt")),
        user_1("u3", json!({ "type": "text", "text": "continue", "synthetic": true })),
        user_1("u4", text("## Reflection-3: go on")),
        assistant_1("a", json!({ "finish": "stop" }), text("Done.")),
        user_1("u5", marked("display")),
    ]);
    assert_eq!((turn.request(), turn.request_id.as_str(), turn.id.as_str()), (Some(quote), "u1", "a"));
    assert!(matches!(turn.since_request(), [Step::Feedback(_), Step::Notice(_), Step::Notice(_), Step::Assistant(_)]));
}

#[test]
fn the_reflection_plugin_s_own_sessions_are_internal() {
    assert!(read(&[user_1("u", text("SELF-ASSESS REFLECTION-3\nJudge this."))]).is_child);
    assert!(!read(&[user_1("u", text("What does SELF-ASSESS REFLECTION-3 mean?"))]).is_child);
}

#[test]
fn compacting_after_an_interrupt_does_not_reopen_the_work() {
    let request = message_2("u", "user", json!({ "text": "Go" }));
    let compaction = message_2("c", "compaction", json!({ "status": "completed" }));
    let interrupt = message_2("i", "idle", json!({ "outcome": "interrupted" }));
    assert_eq!(read(&[request.clone(), stop_2("a"), compaction.clone()]).ending, Ending::Compacted);
    assert_eq!(read(&[request, stop_2("a"), interrupt, compaction]).ending, Ending::Interrupted);
}

#[test]
fn a_background_command_runs_until_its_notice_or_counts_as_a_service() {
    let request = |id| message_2(id, "user", json!({ "text": "Go" }));
    let notice = message_2(
        "n",
        "synthetic",
        json!({ "text": "<shell id=\"sh_1\">\n1 failing\n</shell>", "metadata": { "exit": 1 } }),
    );
    assert!(read(&[request("u"), background_2("b"), stop_2("a")]).has_background_work);
    assert!(!read(&[request("u"), background_2("b"), request("v"), request("w"), stop_2("a")]).has_background_work);
    let turn = read(&[request("u"), background_2("b"), notice, stop_2("a")]);
    let Step::Tool(call) = &turn.steps[1] else { panic!("expected the call") };
    assert_eq!((turn.has_background_work, call.status, call.exit), (false, ToolStatus::Completed, Some(1)));
    assert!(call.output.contains("1 failing"));
}

#[test]
fn an_export_gives_every_stop_with_bounded_context() {
    let exchange = |n: usize| [message_2(&format!("u{n}"), "user", json!({ "text": "Go" })), stop_2(&format!("a{n}"))];
    let export = json!({ "info": { "location": { "directory": "/p" } }, "messages": (0..50).flat_map(exchange).collect::<Vec<_>>() });
    let turns = read_export(&export).unwrap();
    let last = &turns[49];
    assert_eq!(
        (last.id.as_str(), last.directory.as_deref(), &last.steps[0], last.steps.len()),
        ("a49", Some("/p"), &Step::Gap, 15)
    );
    assert_eq!(read_export(&json!({ "id": "case", "messages": [{ "role": "user", "text": "Go" }] })), None);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_field_of_the_wrong_type_never_panics_or_invents_a_request(
        pointer in prop::sample::select(vec!["/id", "/finish", "/content", "/content/0", "/content/0/state", "/content/0/state/input", "/content/0/state/metadata"]),
        wrong in prop::sample::select(vec![json!(null), json!(7), json!("é"), json!([]), json!([1]), json!({})]),
    ) {
        let mut damaged = background_2("b");
        damaged.pointer_mut(pointer).into_iter().for_each(|field| *field = wrong.clone());
        let notice = message_2("n", "synthetic", json!({ "text": "sh_1" }));
        let turn = read(&[damaged, notice, stop_2("a")]);
        prop_assert_eq!((turn.request(), turn.ending.clone()), (None, Ending::Finished));
    }
}

#[test]
fn only_the_current_reminder_is_a_request_and_none_crowds_out_the_users() {
    let reminder = Reminder { id: "r", due: 1_800_000_000_123, is_monitor: true, prompt: "Check CI.\n\nTwice." };
    let mut messages = vec![user_1("u", text("Never push."))];
    messages.extend((0..20).map(|index| user_1(&format!("r{index}"), text(&reminder.worded("Rules.")))));
    let requests = |turn: &Turn| -> Vec<Step> {
        turn.steps.iter().filter(|step| matches!(step, Step::Human(_))).cloned().collect()
    };
    let during = turn(&Value::Null, recent(&read_messages(&messages)));
    assert_eq!((during.reminder(), during.request_id.as_str()), (Some(reminder), "r19"));
    assert_eq!(requests(&during), ["Never push.", reminder.prompt].map(|text| Step::Human(text.into())));

    messages.push(assistant_1("a", json!({ "finish": "stop" }), text("No news.")));
    messages.push(user_1("job", json!({ "type": "text", "text": "The build has ended.", "synthetic": true })));
    assert_eq!(turn(&Value::Null, recent(&read_messages(&messages))).request(), Some("Never push."));

    messages.push(user_1("v", text("Continue.")));
    let after = turn(&Value::Null, recent(&read_messages(&messages)));
    assert_eq!(after.reminder(), None);
    assert_eq!(requests(&after), ["Never push.", "Continue."].map(|text| Step::Human(text.into())));
}
